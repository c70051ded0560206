#include "testbench/workload/trace_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "testbench/results/derived.h"

namespace flitwise {
namespace {

constexpr std::size_t kMostRowsNamed = 20;

}  // namespace

TraceJob::TraceJob(const SystemConfig& config, const Fabric& fabric)
    : Job(fabric, {}), gbyte_per_s_(gbyte_per_s_per_gpu(config)) {}

TraceJob::TraceJob(const Trace& trace, const SystemConfig& config, const Fabric& fabric)
    : TraceJob(config, fabric) {
  load(trace);
}

void TraceJob::load(const Trace& trace) {
  trace_ = &trace;
  std::vector<std::vector<std::uint32_t>> rows_of(host().topology().gpus());
  std::vector<bool> sends(rows_of.size());
  for (std::uint32_t index = 0; index < trace.size(); ++index) {
    const TraceRow row = trace.row(index);
    rows_of[row.src].push_back(index);
    if (trace.payload_bytes(row) == 0) continue;
    sends[row.src] = true;
    const GpuConfig& gpu = host().config().gpu;
    // What its classes carried would not be told apart.
    if (!trace.has_classes)
      planned_packets_ += trace.payload_bytes(row) /
                          (uses_copy_engine(row.kind) ? gpu.copy_packet_bytes : gpu.compute_packet_bytes);
    payload_bytes_ += static_cast<double>(trace.payload_bytes(row));
  }
  senders_ = std::count(sends.begin(), sends.end(), true);
  for (auto& rows : rows_of) rows.shrink_to_fit();
  log_.rows.resize(trace.size());
  log_.values.resize(trace.readings());
  runners_.reserve(rows_of.size());
  for (std::size_t gpu = 0; gpu < rows_of.size(); ++gpu) {
    TraceRunner runner(trace, std::move(rows_of[gpu]), log_, record(gpu));
    if (gpu < runners_.size()) {
      runners_[gpu] = std::move(runner);
    } else {
      runners_.push_back(std::move(runner));
    }
  }
}

double TraceJob::share_done(Time /*now*/) const {
  const Recorder::Totals totals = Job::totals();
  return static_cast<double>(totals.payload_bytes + totals.completed) /
         (payload_bytes_ + static_cast<double>(trace_->size()));
}

Survey TraceJob::survey(Fabric& fabric, Time /*now*/, Survey::Scale /*scale*/) {
  Survey survey{.stage = totals().completed + totals().failed};
  for (const TraceRunner& runner : runners_) survey.stage += runner.accesses_taken();
  survey_long_accesses(fabric, survey);
  return survey;
}

// A row that has crossed the die, and is still not taken, waits for an engine. So do those behind it.
Time TraceJob::next_start(Time now, Time until) const {
  const Time crossed = now - from_ns(host().config().gpu.on_die_ns) - kMicrosecond;
  for (const TraceRunner& runner : runners_) {
    if (runner.next_issue() > crossed) until = std::min(until, runner.next_issue());
  }
  return until;
}

std::string TraceJob::row_name(std::uint32_t row) const {
  const TraceRow op = trace_->row(row);
  const std::string place = op.line == 0 ? "" : fmt::format(" ({}:{})", trace_->name, op.line);
  return fmt::format("gpu{}: {} {}{}", op.src, name_of(op.kind), trace_->id(row), place);
}

std::vector<std::string> TraceJob::waits(Fabric& fabric) const {
  std::vector<std::string> lines;
  for (const TraceRunner& runner : runners_) {
    const std::optional<std::uint32_t> stuck = runner.stuck_row();
    if (!stuck) continue;
    const TraceRow row = trace_->row(*stuck);
    const std::uint64_t held =
        fabric.gpu(row.dst).memory().read(row.address, std::max<std::uint64_t>(1, row.bytes));
    std::string what = is_for_group(row.kind) ? "its group" : fmt::format("a response from gpu{}", row.dst);
    if (log_.rows[*stuck].issued == kNever) {
      what = "a time past the limit of a run";
    } else if (row.kind == OpKind::kWait) {
      what = fmt::format("address {:#x} to reach {}; it holds {}", row.address, *row.value, held);
    } else if (row.until) {
      what = fmt::format("gpu{} to return {} from address {:#x}; it holds {} after {} attempts", row.dst,
                         *row.until, row.address, held, log_.rows[*stuck].attempts);
    }
    lines.push_back(fmt::format("{} waits for {}", row_name(*stuck), what));
  }
  return lines;
}

bool TraceJob::abort(Time now) {
  for (TraceLog::Entry& entry : log_.rows) {
    if (entry.completed != kNever) continue;
    entry.completed = now + skipped().time;
    entry.issued = std::min(entry.issued, entry.completed);
    entry.status = OpStatus::kAborted;
    record().count_failure(now, entry.status);
  }
  return true;
}

// Causes come before the rows that they aborted.
void TraceJob::name_problems(Result& result) const {
  for (std::size_t kind = 1; kind < kStatusNames.size(); ++kind) {
    const auto status = static_cast<OpStatus>(kind);
    const Status verdict = is_failure(status) ? Status::kOpsFailed : Status::kCheckFailed;
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < log_.rows.size(); ++row) {
      if (log_.rows[row].status != status || ++count > kMostRowsNamed) continue;
      const TraceRow op = trace_->row(row);
      const std::string target =
          is_access(op.kind) && !is_for_group(op.kind) ? fmt::format(" to gpu{}", op.dst) : "";
      result.report(verdict, is_failure(status)
                                 ? fmt::format("{}{} failed: {}", row_name(row), target, name_of(status))
                                 : fmt::format("{} returned {}, not the expected {}", row_name(row),
                                               log_.values[op.reading], *op.expect));
    }
    if (count > kMostRowsNamed) {
      result.report(verdict, fmt::format("and {} more: {}", count - kMostRowsNamed, name_of(status)));
    }
  }
}

void TraceJob::conclude(Time now, Result& result) {
  const Recorder::Totals totals = Job::totals();
  const Time end =
      std::max({done() ? 0 : now + skipped().time, totals.last_completion, totals.last_delivery});
  result.take(recorder(), end);
  for (TraceLog::Entry& entry : log_.rows) {
    if (entry.completed == kNever && entry.issued > end) {
      entry = {};  // only planned
    } else {
      ++result.ops.issued;
    }
  }
  name_problems(result);
  if (totals.payload_bytes == 0) return;
  result.throughput.gbyte_per_s_per_gpu = static_cast<double>(totals.payload_bytes) / to_ns(end) / senders_;
  result.throughput.accepted_load = result.throughput.gbyte_per_s_per_gpu / gbyte_per_s_;
}

}  // namespace flitwise
