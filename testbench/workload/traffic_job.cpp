#include "testbench/workload/traffic_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/random/binomial_distribution.hpp>
#include <cmath>
#include <utility>

#include "models/base/check.h"

namespace flitwise {

TrafficJob::TrafficJob(const TrafficSpec& spec, const SystemConfig& config, const Fabric& fabric,
                       std::uint64_t seed, std::string_view name)
    : Job(fabric, {.start = kNever}),
      spec_(spec),
      seed_(seed),
      name_(name),
      pattern_(spec.pattern, config.topology, Random(seed, name, kMaxGpus)),
      flags_{.posted = config.posted_stores && is_write(spec.op) &&
                       !(fabric.links_can_fail() && config.transaction.recovery == Recovery::kRetry),
             .via_fabric = true},
      clock_(Clock::from_ghz(config.gpu.clock_ghz)),
      gbyte_per_s_(fabric.topology().gbyte_per_s_per_gpu()),
      stride_(ceil_div<std::uint64_t>(spec.bytes, config.gpu.line_bytes()) * config.gpu.line_bytes()),
      places_(std::max<std::uint64_t>(1, config.gpu.memory_bytes / stride_)) {
  if (spec.warmup) open_window({*spec.warmup, *spec.warmup + spec.duration});
  if (spec.pattern.include_self && !fabric.topology().loops_back())
    throw InputError(
        "--include-self needs a switch at every GPU to turn round in, and GPUs that do not forward");
  const double per_cycle =
      spec.load * gbyte_per_s_ * to_ns(clock_.period()) / static_cast<double>(spec.bytes);
  trials_ = Clock(std::llround(std::ceil(per_cycle)));
  chance_ = per_cycle / std::ceil(per_cycle);
  gap_ = Gap(chance_);
  sources_.reserve(config.topology.endpoints());
  for (int gpu = 0; gpu < config.topology.endpoints(); ++gpu)
    sources_.emplace_back(*this, gpu, Random(seed, name, gpu));
}

TrafficJob::Source::Source(TrafficJob& job, GpuId gpu, Random random)
    : job_(&job),
      recorder_(&job.record(gpu)),
      random_(random),
      place_(random_.below(job.places_)),
      gpu_(gpu) {
  if (job.pattern_.sends(gpu)) draw_arrival();
}

inline void TrafficJob::Source::draw_arrival() {
  trial_ += 1 + job_->gap_(random_);
  const Cycle cycle = job_->trials_.floor(trial_);
  next_ = cycle < job_->clock_.floor(kLastTime) ? job_->clock_.edge(cycle) : kNever;
}

Operation TrafficJob::Source::take(Time /*now*/) {
  const TrafficSpec& spec = job_->spec_;
  const Operation op{.issued = next_,
                     .id = taken,
                     .address = place_ * job_->stride_,
                     .bytes = spec.bytes,
                     .dst = job_->pattern_.target(gpu_, random_),
                     .kind = spec.op,
                     .flags = job_->flags_};
  place_ = place_ + 1 < job_->places_ ? place_ + 1 : 0;
  ++taken;
  if (next_ >= recorder_->window().start) ++taken_in_window;
  draw_arrival();
  return op;
}

// The backlog can be vast, so its size is drawn at once.
void TrafficJob::Source::count_backlog(Time end) {
  if (next_ >= end) return;
  const auto arrivals_before = [&](Time time) -> std::uint64_t {
    const std::int64_t last = job_->trials_.edge(job_->clock_.ceil(time)) - 1;
    if (last <= trial_) return 0;
    const std::int64_t trials = last - std::exchange(trial_, last);
    return boost::random::binomial_distribution<std::int64_t>(trials, job_->chance_)(random_);
  };
  const Time start = recorder_->window().start;
  const std::uint64_t early = (next_ < start ? 1 : 0) + arrivals_before(std::min(start, end));
  const std::uint64_t in_window = (next_ < start ? 0 : 1) + arrivals_before(end);
  taken += early + in_window;
  taken_in_window += in_window;
}

void TrafficJob::Source::complete(const Completion& completion) {
  if (completion.status != OpStatus::kOk) [[unlikely]] {
    recorder_->count_failure(completion.completed, completion.status);
    return;
  }
  recorder_->count_completion(completion.completed);
  recorder_->measure(completion, completion.issued);
}

// A lower bound where a store has several packets.
std::uint64_t TrafficJob::lost_posted() const { return ceil_div(host().losses().posted_bytes, spec_.bytes); }

void TrafficJob::report_failures(Result& result) const {
  const std::string what = fmt::format("{} operations", name_of(spec_.op));
  result.report_failures(totals(), what);
  if (lost_posted() == 0) return;
  result.report(Status::kOpsFailed,
                fmt::format("{} {} failed: posted, and discarded on the way", lost_posted(), what));
  result.ops.failed += lost_posted();
}

void TrafficJob::end_warmup(Time start, Warmup::Verdict verdict) {
  open_window({start, start + spec_.duration});
  fell_behind_ = verdict == Warmup::Verdict::kFallingBehind;
}

Flow TrafficJob::flow() const {
  const Recorder::Totals sum = totals();
  const double operation_ns = std::min(static_cast<double>(spec_.bytes) / gbyte_per_s_, to_ns(kLastTime));
  Flow flow{.ended = sum.completed + sum.failed,
            .delivered_bytes = sum.payload_bytes,
            .operation_time = from_ns(operation_ns)};
  for (const Source& source : sources_) flow.taken += source.taken;
  return flow;
}

std::unique_ptr<Job> TrafficJob::again() const {
  TrafficSpec spec = spec_;
  if (!is_warming_up()) spec.warmup = window().start;
  return std::make_unique<TrafficJob>(spec, host().config(), host(), seed_, name_);
}

bool TrafficJob::idle() const {
  const Flow so_far = flow();
  return so_far.taken <= so_far.ended + lost_posted();
}

// Even a fabric that keeps up has more under way at one end of the window than at the other. That difference
// is no sign of overload. Where operations are so few that it could hide one, the time before the window
// tells.
bool TrafficJob::is_saturated(std::uint64_t generated, const Result& result, Time measured) const {
  constexpr double kAcceptedShare = 0.98;
  constexpr double kDeviations = 4;
  constexpr double kGrossShare = 0.25;
  const auto bytes = static_cast<double>(spec_.bytes);
  const auto offered = static_cast<double>(generated);
  const double accepted = static_cast<double>(totals().window_bytes) / bytes;
  if (accepted >= kAcceptedShare * offered) return false;
  const double under_way =
      offered * (result.latency_ns ? std::min(1.0, result.latency_ns->mean / to_ns(measured)) : 1);
  if (fell_behind_ || offered - accepted > (kDeviations * std::sqrt(2 * under_way)) + 1) return true;
  const auto issued = static_cast<double>(result.ops.issued);
  const double backlog = issued - (static_cast<double>(totals().payload_bytes) / bytes);
  return offered - accepted > kGrossShare * offered && backlog > (kGrossShare * issued) + 1;
}

void TrafficJob::conclude(Time now, Result& result) {
  result.take(recorder(), now);
  report_failures(result);
  std::uint64_t generated = 0;
  unsigned senders = 0;
  for (GpuId gpu = 0; Source & source : sources_) {
    source.count_backlog(now);
    result.ops.issued += source.taken;
    generated += source.taken_in_window;
    senders += pattern_.sends(gpu++) ? 1 : 0;
  }
  Result::Throughput& throughput = result.throughput;
  throughput.offered_load = spec_.load;
  throughput.warmup_ns = to_ns(std::min(window().start, now));
  const Time measured = now - window().start;
  if (measured <= 0) return;
  throughput.gbyte_per_s_per_gpu = static_cast<double>(totals().window_bytes) / to_ns(measured) / senders;
  throughput.accepted_load = throughput.gbyte_per_s_per_gpu / gbyte_per_s_;
  throughput.saturated = is_saturated(generated, result, measured);
  if (result.status != Status::kOk) return;
  if (!result.latency_ns) {
    result.notes.emplace_back("no operation completed in the measured window; raise --duration");
  } else if (spec_.warmup && result.latency_ns->min > to_ns(window().start)) {
    result.notes.push_back(fmt::format(
        "the warm-up is shorter than the least latency, {:.0f} ns; raise --warmup", result.latency_ns->min));
  }
}

}  // namespace flitwise
