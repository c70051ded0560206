#pragma once

#include "testbench/workload/collective_job.h"
#include "testbench/workload/step_plan.h"
#include "testbench/workload/token_exchange.h"

namespace flitwise {

// The kernels that are simulated for the calls of a step: each call once, on its widest group. Fast-forward
// still costs minutes for the gigabytes of weights and gradients, and for a long exchange by the direct
// method. Two shorter kernels stand for each of those, and a line through their times gives its own.
class StepSamples {
 public:
  struct Sample {
    std::uint64_t payload() const {
      return exchange != nullptr ? exchange->crossings() * bytes : collective->payload_bytes();
    }
    // What its time grows with: the bytes of a rank's block, or the tokens of the busiest rank.
    double load() const;

    const StepCall* call;
    std::vector<GpuId> gpus;
    std::uint64_t bytes;
    const TokenExchange* exchange = nullptr;
    const Collective* collective = nullptr;
  };
  struct Timing {
    Time time;
    double simulated_share;
    Time busy = 0;  // of the busiest wire from one of its GPUs
  };
  struct Options {
    std::uint64_t seed;
    bool is_exact;  // no call is shortened
  };

  // The first three must outlive this. Throws an InputError for what the system cannot run.
  StepSamples(const StepPlan& plan, const SystemConfig& config, const Topology& topology, Options options);

  const std::vector<Sample>& samples() const { return samples_; }
  WorkloadFeatures features() const { return collectives_ ? collectives_->features() : WorkloadFeatures(); }
  // What a GPU sends in a call, on average.
  double bytes_per_gpu(std::size_t call) const;
  // From those of the samples.
  Timing timing_of(std::size_t call, std::span<const Timing> timings) const;
  bool extrapolates(std::size_t call) const { return bases_[call].is_pair; }

 private:
  // Of a call: one sample, or a shorter one and the longer one after it.
  struct Basis {
    Sample whole;
    std::size_t first;
    bool is_pair;
  };

  Sample exchange_of(const StepCall& call, const std::vector<GpuId>& gpus, unsigned tokens);
  static std::vector<GpuId> some_of(std::vector<GpuId> group, std::ptrdiff_t most);
  bool share_their_switches(const std::vector<GpuId>& gpus) const;
  Basis add_exchange(const StepCall& call);
  CollectiveSpec spec_of(const StepCall& call, std::vector<GpuId> gpus,
                         std::vector<std::uint64_t> sizes) const;
  Basis add_collective(const StepCall& call, std::vector<CollectiveSpec>& specs);

  const StepPlan* plan_;
  const SystemConfig* config_;
  const Topology* topology_;
  Options options_;
  std::map<std::pair<std::size_t, unsigned>, TokenExchange> exchanges_;  // by ranks and tokens
  std::optional<CollectivePlan> collectives_;
  std::vector<Sample> samples_;
  std::vector<Basis> bases_;
};

}  // namespace flitwise
