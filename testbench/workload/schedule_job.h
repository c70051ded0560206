#pragma once

#include <deque>
#include <iosfwd>
#include <map>

#include "testbench/workload/collective_choice.h"
#include "testbench/workload/program_job.h"
#include "testbench/workload/token_exchange.h"

namespace flitwise {

// A schedule with its ranks on GPUs, and a method for each of its collectives.
class SchedulePlan {
 public:
  // `gpus` is by rank. Throws an InputError if a collective cannot run as wished.
  SchedulePlan(Schedule schedule, std::vector<GpuId> gpus, const Overrides& overrides,
               const SystemConfig& config, std::uint64_t seed);

  const Schedule& schedule() const { return schedule_; }
  const std::vector<GpuId>& gpus() const { return gpus_; }
  WorkloadFeatures features() const;
  std::uint64_t payload_bytes() const { return payload_bytes_; }
  // How many of a rank's sends, and of its receives, have started under each name.
  using Turns = std::map<std::pair<Action::Kind, std::uint64_t>, std::uint32_t>;
  Work work_of(unsigned rank, const Task& task, Turns& turns) const;

 private:
  void plan_collectives(const Overrides& overrides, const SystemConfig& config, std::uint64_t seed);
  void plan_tokens(const CollectiveCall& call, const Topology& topology, std::uint64_t seed);
  Kernel collective_kernel(unsigned rank, std::uint64_t place) const;
  void plan_transfers();
  void spread_blocks(Collective& collective, const std::vector<std::vector<std::uint64_t>>& blocks);

  Schedule schedule_;
  std::vector<GpuId> gpus_;
  KernelConfig config_;
  std::deque<Communicator> communicators_;  // by group
  Groups groups_;                           // for switches
  std::deque<std::vector<std::vector<std::uint64_t>>> pair_bytes_;
  std::vector<Collective> collectives_;
  std::vector<std::uint64_t> likenesses_;  // of those
  // By group, and by the call as a dispatch.
  std::map<std::pair<GroupId, TokenCall>, TokenExchange> exchanges_;
  std::map<std::uint64_t, const TokenExchange*> exchange_at_;  // by the place of a call
  std::vector<std::uint64_t> offsets_;                         // by action: where a send or a put writes
  std::uint64_t payload_bytes_ = 0;
};

class ScheduleJob final : public ProgramJob {
 public:
  ScheduleJob(const SchedulePlan& plan, Fabric& fabric);

  std::uint64_t planned_packets() const override { return compute_packets(plan_->payload_bytes()); }
  double share_done(Time now) const override;
  void conclude(Time now, Result& result) override;
  // The table of --ops: a row for each task, rank by rank.
  void write_ops(std::ostream& out) const;

 private:
  std::vector<Row> recorded_rows() const;

  const SchedulePlan* plan_;
  std::vector<SchedulePlan::Turns> turns_;  // by rank
};

}  // namespace flitwise
