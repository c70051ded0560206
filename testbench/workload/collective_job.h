#pragma once

#include <deque>

#include "testbench/workload/collective_choice.h"
#include "testbench/workload/program_job.h"

namespace flitwise {

struct CollectiveSpec {
  CollectiveKind kind = CollectiveKind::kAllReduce;
  Groups groups;                     // run side by side
  std::vector<std::uint64_t> sizes;  // run one after the other
  std::vector<double> measured_us;   // for each size, if they come from a log
  KernelConfig kernel;
  Overrides overrides;
  DataType type = DataType::kFp32;
  unsigned root = 0;
  std::vector<std::vector<std::uint64_t>> pair_bytes;  // of alltoallv
  bool checks = false;
  bool may_use_switch = true;  // false for a reduction that switches cannot do
};

// The collectives of some specs, each with its method chosen.
class CollectivePlan {
 public:
  // One size. A collective whose size has been rounded to 0 does not run.
  struct Phase {
    const CollectiveSpec* spec;
    std::optional<double> measured_us;
    std::vector<Collective> collectives{};  // by group
  };

  // Throws an InputError for what the system cannot run.
  CollectivePlan(std::vector<CollectiveSpec> specs, const SystemConfig& config);
  CollectivePlan(const CollectivePlan&) = delete;
  CollectivePlan& operator=(const CollectivePlan&) = delete;

  const std::vector<Phase>& phases() const { return phases_; }
  WorkloadFeatures features() const;

 private:
  void add(const CollectiveSpec& spec, const SystemConfig& config, const Topology& topology);

  std::vector<CollectiveSpec> specs_;
  std::deque<Communicator> communicators_;
  std::vector<GroupId> first_groups_;  // of each
  Groups groups_;
  std::vector<Phase> phases_;
  std::uint64_t count_ = 0;  // of collectives
};

// Runs a plan, which must outlive it, and reports a row for each size and group.
class CollectiveJob final : public ProgramJob {
 public:
  CollectiveJob(const CollectivePlan& plan, Fabric& fabric);

  bool next_phase(Time now) override;
  std::uint64_t planned_packets() const override { return compute_packets(payloads_[phase_]); }
  double share_done(Time now) const override;
  void conclude(Time now, Result& result) override;

 private:
  void start_phase(Time now);
  const CollectivePlan::Phase& phase() const { return plan_->phases()[phase_]; }
  void add_rows(Time now);
  Row row_of(const Collective& collective, unsigned group, Time now);
  Row empty_row(const Collective& collective, unsigned group) const;
  double wire_bytes(GpuId gpu, Time now) const;

  const CollectivePlan* plan_;
  std::size_t phase_ = 0;
  std::vector<std::uint64_t> payloads_;        // by phase
  std::uint64_t most_simulated_ = UINT64_MAX;  // of the last phase that was fast-forwarded
  std::vector<double> wire_before_;            // by GPU, when the phase began
  std::uint64_t wrong_ = 0;
  std::vector<Row> rows_;
};

}  // namespace flitwise
