#pragma once

#include "testbench/workload/expert_compute.h"
#include "testbench/workload/moe_routing.h"
#include "testbench/workload/program_job.h"

namespace flitwise {

struct MoeSpec {
  std::vector<GpuId> gpus;
  unsigned tokens = 0;               // of each rank
  std::uint64_t dispatch_bytes = 0;  // of a token
  std::uint64_t combine_bytes = 0;
  std::optional<ExpertCompute> compute{};
};

// Dispatch stores each token to the ranks of its experts, once to each, and ends with a barrier. Combine
// begins with one, and loads and adds those ranks' results.
class MoeJob final : public ProgramJob {
 public:
  MoeJob(MoeSpec spec, MoeRouter router, Fabric& fabric);

  bool next_phase(Time now) override;
  double share_done(Time now) const override;
  std::uint64_t planned_packets() const override { return compute_packets(phase_payload()); }
  KernelLoad kernel_load(GpuId gpu, Time now) const override {
    KernelLoad load = ProgramJob::kernel_load(gpu, now);
    load.setting = "collective.moe_channels";
    return load;
  }
  void conclude(Time now, Result& result) override;

 private:
  bool dispatches() const { return rows_.empty(); }
  std::uint64_t phase_payload() const {
    return remote_tokens_ * (dispatches() ? spec_.dispatch_bytes : spec_.combine_bytes);
  }
  Time launch() const;
  void start_phase(Time now);
  Step token_step(unsigned rank, unsigned token) const;
  Kernel kernel_for(unsigned rank) const;
  void add_rows();
  double hottest_over_mean() const;

  MoeSpec spec_;
  MoeRouter router_;
  std::vector<std::uint64_t> received_;  // tokens, by rank, its own included
  std::uint64_t remote_tokens_ = 0;
  Time communication_ = 0;  // of the phases so far
  std::vector<Row> rows_;
  std::vector<Row> rank_rows_;
};

}  // namespace flitwise
