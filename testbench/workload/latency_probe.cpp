#include "testbench/workload/latency_probe.h"

#include <algorithm>
#include <utility>

#include "models/base/random.h"

namespace flitwise {

LatencyProbe::LatencyProbe(const TraceRow& access, std::uint32_t samples, Groups groups,
                           std::optional<Time> start, const Fabric& fabric)
    : TraceJob(fabric.config(), fabric), access_(access), count_(samples) {
  access_.type = groups.empty() ? DataType::kNone : DataType::kBf16;
  access_.earliest = kNever;
  samples_.groups = std::move(groups);
  if (start) {
    plan(*start);
  } else {
    load(samples_);
  }
}

void LatencyProbe::plan(Time start) {
  const GpuConfig& gpu = host().config().gpu;
  const std::uint64_t stride = ceil_div<std::uint64_t>(access_.bytes, gpu.line_bytes()) * gpu.line_bytes();
  const std::uint64_t places = std::max<std::uint64_t>(1, gpu.memory_bytes / stride);
  access_.earliest = start;
  // Back to back, they would fall in step with the FEC groups, and all wait equally long for the end of one.
  Time group = 0;
  for (const PortProfile& tier : host().tiers()) group = std::max(group, tier.phy.timing.group_time);
  for (std::uint32_t sample = 0; sample < count_; ++sample) {
    access_.address = sample % places * stride;
    access_.duration = static_cast<Time>(scale(sample * kGoldenStep, group));
    const std::uint32_t previous = sample - 1;
    samples_.add(access_, {}, {&previous, sample > 0 ? 1U : 0U});
  }
  load(samples_);
}

void LatencyProbe::conclude(Time now, Result& result) {
  TraceJob::conclude(now, result);
  result.throughput.warmup_ns = to_ns(std::min(access_.earliest, now));
}

}  // namespace flitwise
