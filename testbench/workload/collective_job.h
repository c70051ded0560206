#pragma once

#include "testbench/workload/collective_choice.h"
#include "testbench/workload/program_job.h"

namespace flitwise {

struct CollectiveSpec {
  CollectiveKind kind = CollectiveKind::kAllReduce;
  Groups groups;                     // run side by side
  std::vector<std::uint64_t> sizes;  // rising; run one after the other
  Overrides overrides;
  DataType type = DataType::kFp32;
  unsigned root = 0;
  std::vector<std::vector<std::uint64_t>> pair_bytes;  // of alltoallv
  bool checks = false;
  bool may_use_switch = true;  // false for a reduction that switches cannot do
};

// The collectives of a spec, each with its method chosen.
class CollectivePlan {
 public:
  // Throws an InputError for what the system cannot run.
  CollectivePlan(CollectiveSpec spec, const SystemConfig& config);
  CollectivePlan(const CollectivePlan&) = delete;
  CollectivePlan& operator=(const CollectivePlan&) = delete;

  // By size, and then by group. One whose size has been rounded to 0 does not run.
  const std::vector<std::vector<Collective>>& phases() const { return phases_; }
  WorkloadFeatures features() const;

 private:
  CollectiveSpec spec_;
  std::vector<Communicator> communicators_;
  std::vector<std::vector<Collective>> phases_;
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
  void add_row(const Collective& collective, Time now);
  void add_empty_row(const Collective& collective);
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
