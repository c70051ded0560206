#include "testbench/results/result.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "testbench/results/costs.h"

namespace flitwise {
namespace {

constexpr std::array<std::pair<std::string_view, int>, 5> kStatuses{
    {{"ok", 0}, {"stalled", 3}, {"ops_failed", 5}, {"check_failed", 4}, {"interrupted", 130}}};

Result::FaultRow row_of(const Fault& fault, const Topology& topology) {
  const std::array<std::string_view, 4> kinds{"link_down", "lane_down", "ber",
                                              topology.is_gpu(fault.chip) ? "gpu_down" : "switch_down"};
  return {kinds.at(static_cast<std::size_t>(fault.kind)),
          topology.name(fault.chip) + (fault.port ? fmt::format(".{}", *fault.port) : ""), to_ns(fault.start),
          fault.end == kNever ? std::nullopt : std::optional(to_ns(fault.end))};
}

}  // namespace

std::string_view name_of(Status status) { return kStatuses.at(static_cast<std::size_t>(status)).first; }
int exit_status(Status status) { return kStatuses.at(static_cast<std::size_t>(status)).second; }

std::optional<Result::Latency> Result::Latency::of(const Histogram& times) {
  if (times.count() == 0) return std::nullopt;
  return Latency{.min = to_ns(times.min()),
                 .mean = times.mean_ns(),
                 .p50 = to_ns(times.quantile(0.5)),
                 .p95 = to_ns(times.quantile(0.95)),
                 .p99 = to_ns(times.quantile(0.99)),
                 .p999 = to_ns(times.quantile(0.999)),
                 .max = to_ns(times.max())};
}

void Result::report(Status worse, std::string problem) {
  status = std::max(status, worse);
  problems.push_back(std::move(problem));
}

void Result::report_failures(const Recorder::Totals& totals, std::string_view what) {
  for (std::size_t cause = 0; cause < kStatusNames.size(); ++cause) {
    if (const std::uint64_t count = totals.failed_as.at(cause); count != 0)
      report(Status::kOpsFailed, fmt::format("{} {} failed: {}", count, what, kStatusNames.at(cause)));
  }
}

void Result::take(const Recorder& recorder, Time end) {
  const Recorder::Totals& totals = recorder.totals();
  time = totals.last_completion;
  ops.completed = totals.completed;
  ops.failed = totals.failed;
  payload_bytes = totals.payload_bytes;
  path = recorder.path().rows();
  goodput = recorder.goodput().rows(std::max(end, totals.last_delivery));
  const Histogram& latency = recorder.latency();
  tables["latency_quantiles"].clear();
  latency_ns = Latency::of(latency);
  if (!latency_ns) return;
  // No share leaves less than one operation above it, but the last.
  for (const double share : {0.0, 0.01, 0.05, 0.1,  0.2,   0.3,   0.4,   0.5,    0.6,    0.7, 0.8,
                             0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9995, 0.9999, 1.0}) {
    if (share != 0 && share != 1 && (1 - share) * static_cast<double>(latency.count()) < 0.999) continue;
    tables["latency_quantiles"].push_back(
        {{"share", share}, {"ns", to_ns(share == 0 ? latency.min() : latency.quantile(share))}});
  }
}

void Result::take_energy(const Fabric& source, const Recorder::Window& window, std::uint64_t bytes,
                         Time end) {
  energy.link_watts = link_watts(source.config(), source.topology());
  // A job that ends by itself is seen to have done so only at the next checkpoint.
  const Time span = (window.end == kNever && time != 0 ? time : end + skipped.time) - window.start;
  if (bytes != 0 && span > 0)
    energy.pj_per_payload_bit = 1000 * energy.link_watts * to_ns(span) / (8 * static_cast<double>(bytes));
}

void Result::take(const Fabric& source, Time end) {
  fabric = source.stats(end);
  // A job that finishes is seen to have done so only at the next checkpoint.
  const Time active =
      status == Status::kOk ? std::min(end, std::max(time - skipped.time, last_frame_end(source))) : end;
  bottleneck = find_bottleneck(source, active, path);
  if (source.links_can_fail() && bottleneck.wait && bottleneck.wait->row.stage == "order") {
    notes.emplace_back(
        "the main wait is for overlapping accesses, which a source holds under every policy where links can "
        "fail, whether or not one does");
  }
  if (2 * fabric.link.frames_replayed > fabric.link.frames_sent) {
    notes.emplace_back(
        "most frames were replays; a noisy link stays up, and slows every operation that uses it, until "
        "link.max_replays fail in a row");
  }
  for (const LinkManager::Change& change : fabric.control.changes) {
    link_changes.push_back({to_ns(change.time),
                            fmt::format("{}.{}", source.topology().name(change.chip), change.port),
                            change.state});
  }
  const double end_ns = goodput.empty() ? 0 : goodput.back().time_ns;
  double first_ns = end_ns;
  for (const Fault& fault : source.faults()) {
    first_ns = std::min(first_ns, to_ns(fault.start));
    faults.push_back(row_of(fault, source.topology()));
  }
  if (first_ns < end_ns) {
    recovery_ns = recovery_time_ns(goodput, first_ns);
  } else if (!source.faults().empty() && status == Status::kOk) {
    notes.push_back(fmt::format("the job was over at {} ns, before any fault struck", end_ns));
  }
}

}  // namespace flitwise
