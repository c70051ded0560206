#pragma once

#include <cstdint>
#include <optional>

#include "testbench/workload/trace_job.h"

namespace flitwise {

// `samples` copies of an access, one at a time, each on lines of its own so that it may take another path,
// and at another place in a FEC group. An access to a group takes the first of `groups`.
class LatencyProbe final : public TraceJob {
 public:
  // Without `start`, it waits for the fabric to settle.
  LatencyProbe(const TraceRow& access, std::uint32_t samples, Groups groups, std::optional<Time> start,
               const Fabric& fabric);

  bool done() const override { return !is_warming_up() && TraceJob::done(); }
  bool idle() const override { return is_warming_up(); }
  double share_done(Time now) const override { return is_warming_up() ? 0 : TraceJob::share_done(now); }
  bool seeks_rate() const override { return false; }
  bool is_warming_up() const override { return samples_.size() == 0; }
  void end_warmup(Time start, Warmup::Verdict /*verdict*/) override { plan(start); }
  void conclude(Time now, Result& result) override;

 private:
  void plan(Time start);

  TraceRow access_;
  std::uint32_t count_;
  Trace samples_;
};

}  // namespace flitwise
