#include "testbench/checkers/supervisor.h"

#include <fmt/format.h>
#include <sysc/kernel/sc_simcontext.h>

#include <algorithm>
#include <deque>
#include <map>

#include "models/base/check.h"
#include "testbench/checkers/stall.h"
#include "testbench/workload/fast_forward.h"
#include "testbench/workload/merged_workload.h"

namespace flitwise {
namespace {

constexpr Time kCheckpoint = 500 * kNanosecond;

Time checkpoint_after(Time time) { return ((std::min(time, kLastTime) / kCheckpoint) + 1) * kCheckpoint; }

// Once a fault has cost an operation or a GPU, what cannot go on is its victim, and no stall.
void give_up(Result& result, Time now, const std::string& why, Job& job, Fabric& fabric) {
  const bool has_victims = job.totals().failed != 0 || fabric.stats(now).control.gpus_failed != 0;
  if (has_victims && job.abort(std::max(now, job.totals().progress))) return;
  result.report(Status::kStalled, "stalled: " + why);
  for (std::string& line : stall_report(job, fabric)) result.report(Status::kStalled, std::move(line));
}

// Operations may rightly wait until then.
Time last_repair(const Fabric& fabric) {
  Time last = 0;
  for (const Fault& fault : fabric.faults()) last = std::max(last, fault.end == kNever ? 0 : fault.end);
  return last;
}

// By then every loss has been made good, or has failed its operation.
Time after_faults(const Fabric& fabric, Time stall_limit) {
  Time last = last_repair(fabric);
  for (const Fault& fault : fabric.faults()) last = std::max(last, fault.start);
  return fabric.faults().empty() ? 0 : last + stall_limit;
}

void audit(Result& result, Fabric& fabric) {
  try {
    fabric.audit();
  } catch (const CheckFailure& failure) {
    result.report(Status::kCheckFailed, failure.what());
  }
}

// Ends the job's warm-up if a look is due, and it and the backgrounds have settled.
void look_at_warmup(Warmup& warmup, Time now, Fabric& fabric, Job& job, Backgrounds backgrounds,
                    Result& result) {
  if (!job.is_warming_up() || now != warmup.next_look()) return;
  Flow others;
  for (const auto& background : backgrounds) others.merge(background->flow());
  const Warmup::Verdict verdict = warmup.look(job.flow(), others);
  if (verdict == Warmup::Verdict::kGoOn) return;
  // GPUs report deliveries ahead of their time, and the window must miss none.
  const Time start = checkpoint_after(std::max(now, job.totals().progress));
  job.end_warmup(start, verdict);
  for (ChipId gpu = 0; gpu < fabric.topology().gpus(); ++gpu) fabric.gpu(gpu).look_again();
  if (verdict == Warmup::Verdict::kGivenUp) {
    result.notes.push_back(fmt::format(
        "the fabric had not settled when the warm-up reached its limit, at {} ns; set a longer --warmup",
        to_ns(start)));
  }
  const auto strikes_unseen = [&](const Fault& fault) { return fault.start > 0 && fault.start < start; };
  if (std::ranges::any_of(fabric.faults(), strikes_unseen)) {
    result.notes.push_back(fmt::format(
        "a fault struck during the warm-up, which lasted {} ns; to measure its onset, let it strike later",
        to_ns(start)));
  }
}

void end_in_quiet(Result& result, Time now, Job& job, Fabric& fabric) {
  if (job.done()) {
    audit(result, fabric);
  } else {
    give_up(result, now, "all is quiet, but operations remain", job, fabric);
  }
}

// Runs up to `stop`, and on the way lets the watch look. That begins with the measured window.
void advance(Fabric& fabric, Job& job, std::optional<PressureWatch>& watch, Time now, Time stop) {
  Scheduler& scheduler = fabric.scheduler();
  while (now < stop && !scheduler.failure()) {
    if (!watch && now >= job.window().start && job.seeks_rate())
      watch.emplace(
          fabric, [&](GpuId gpu, Time time) { return job.kernel_load(gpu, time); }, now, job.window().end);
    const Time pause = watch ? watch->next_look() : now < job.window().start ? job.window().start : stop;
    now = std::min(stop, pause);
    scheduler.set_horizon(now);
    sc_core::sc_start();
    if (watch && now == pause) watch->look(now);
  }
}

std::optional<Demand> unmet_demand(const Result::Throughput& throughput) {
  constexpr double kKeepsUp = 0.98;
  if (!throughput.offered_load) return Demand::kJob;
  if (throughput.saturated) return Demand::kOverload;
  return throughput.accepted_load < kKeepsUp * *throughput.offered_load ? std::optional(Demand::kDoubtful)
                                                                        : std::nullopt;
}

// Returns the time at which the run ended.
Time supervise(Fabric& fabric, Job& job, Backgrounds backgrounds, const Supervision& supervision,
               std::optional<PressureWatch>& watch, Result& result) {
  Scheduler& scheduler = fabric.scheduler();
  Warmup warmup(fabric, kCheckpoint, job.duration());
  Time busy_since = last_repair(fabric);
  FastForward fast_forward(
      job, fabric, supervision.fast_forwards ? after_faults(fabric, supervision.stall_limit) : kNever);
  for (Time now = 0; now < job.window().end;) {
    look_at_warmup(warmup, now, fabric, job, backgrounds, result);
    const Time stop = job.is_warming_up() ? warmup.next_look() : job.window().end;
    if (job.done() && job.next_phase(now)) busy_since = std::max(busy_since, now);
    fast_forward.look(now);
    const Time next = scheduler.next_work();
    if (job.done() && !backgrounds.empty()) return now;
    if (next == kNever && stop == kNever) {
      end_in_quiet(result, now, job, fabric);
      return now;
    }
    if (job.idle()) busy_since = std::max(busy_since, checkpoint_after(next));
    const Time progress = std::max(busy_since, job.totals().progress);
    const Time deadline = checkpoint_after(progress + supervision.stall_limit);
    if (now >= deadline) {
      // Without progress the job may well be done, and only a last ACK unable to get through.
      if (!job.done())
        give_up(result, now, fmt::format("no progress since {} ns", to_ns(progress)), job, fabric);
      return now;
    }
    if (!supervision.go_on(now)) {
      result.report(Status::kInterrupted, fmt::format("interrupted at {} ns", to_ns(now)));
      return now;
    }
    const Time from = std::exchange(now, std::min({checkpoint_after(next), deadline, stop}));
    advance(fabric, job, watch, from, now);
    if (const auto& failure = scheduler.failure()) {
      result.report(Status::kCheckFailed, *failure);
      return now;
    }
  }
  return job.window().end;
}

}  // namespace

Result run_job(Fabric& fabric, Job& job, Backgrounds backgrounds, const Supervision& supervision) {
  std::deque<MergedWorkload> further_streams;
  for (ChipId gpu = 0; gpu < fabric.topology().gpus(); ++gpu) {
    fabric.gpu(gpu).add_stream(job.workload(gpu), job.traffic_class);
    std::map<TrafficClass, std::vector<Workload*>> parts;
    for (const auto& background : backgrounds)
      parts[background->traffic_class].push_back(&background->workload(gpu));
    for (const auto& [traffic_class, workloads] : parts)
      fabric.gpu(gpu).add_stream(further_streams.emplace_back(workloads), traffic_class);
  }
  // Elaborates, even for a job that needs no simulated time.
  fabric.scheduler().set_horizon(0);
  sc_core::sc_start();

  Result result;
  std::optional<PressureWatch> watch;
  const Time end = supervise(fabric, job, backgrounds, supervision, watch, result);
  result.skipped = job.skipped();
  job.conclude(end, result);
  result.take(fabric, end);
  result.take_energy(fabric, job.window(), job.totals().window_bytes, end);
  const std::optional<Demand> demand = unmet_demand(result.throughput);
  if (const auto pressure =
          watch && demand && result.status != Status::kStalled ? watch->conclude(end) : std::nullopt)
    result.bottleneck.limit = find_limit(fabric, *pressure, *demand);
  return result;
}

}  // namespace flitwise
