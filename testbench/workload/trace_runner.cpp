#include "testbench/workload/trace_runner.h"

#include <algorithm>
#include <utility>

namespace flitwise {
namespace {

// A repeated row makes progress while its result changes, but not for ever.
constexpr std::uint32_t kMostUsefulAttempts = 100'000;

// In an operation's id: its row need not be read again when it completes.
constexpr std::uint64_t kPlain = std::uint64_t{1} << 32;
bool is_plain(const TraceRow& row) { return is_write(row.kind) && !is_for_group(row.kind); }

bool reaches_hardware(OpKind kind) { return kind != OpKind::kFence && kind != OpKind::kCompute; }

}  // namespace

TraceRunner::TraceRunner(const Trace& trace, std::vector<std::uint32_t> rows, TraceLog& log,
                         Recorder& recorder)
    : trace_(&trace), log_(&log), recorder_(&recorder), rows_(std::move(rows)) {
  issue_rows();
}

// A GPU's rows may lie far apart.
void TraceRunner::look_beyond(std::size_t place) const {
  constexpr std::size_t kAhead = 4;
  if (place + (2 * kAhead) >= rows_.size()) return;
  trace_->expect(rows_[place + (2 * kAhead)], rows_[place + kAhead]);
  __builtin_prefetch(&log_->rows[rows_[place + kAhead]]);
}

void TraceRunner::finish(std::uint32_t row, Time time, OpStatus status) {
  log_->rows[row].completed = time;
  log_->rows[row].status = status;
  last_completion_ = std::max(last_completion_, time);
  if (is_failure(status)) {
    recorder_->count_failure(on_fabric(time), status);
    any_failed_ = true;
  } else {
    recorder_->count_completion(on_fabric(time));
  }
  --outstanding_;
  if (held_ && row == rows_[issued_ - 1]) {
    held_ = false;
    broken_ = is_failure(status);
    released_ = time;
  }
}

// Returns false if the next row has to wait.
bool TraceRunner::issue_next() {
  if (!broken_ && awaited_ && log_->rows[*awaited_].completed == kNever) return false;
  awaited_.reset();
  look_beyond(issued_);
  const std::uint32_t index = rows_[issued_];
  const TraceRow row = trace_->row(index);
  Time time = broken_ ? released_ : std::max(released_, row.earliest);
  bool aborts = broken_;
  trace_->list_after(index, after_);
  for (std::size_t i = 0; i < after_.size() && !broken_; ++i) {
    const TraceLog::Entry& earlier = log_->rows[after_[i]];
    if (earlier.completed == kNever) awaited_ = std::max(awaited_.value_or(0), after_[i]);
    time = std::max(time, earlier.completed);
    aborts = aborts || is_failure(earlier.status);
  }
  if (time == kNever) return false;
  if (row.kind != OpKind::kCompute) time += row.duration;
  recorder_->note_progress(on_fabric(time));
  if (time > kLastTime) return false;

  log_->rows[index].issued = released_ = time;
  log_->rows[index].attempts = aborts ? 0 : 1;
  ++issued_;
  ++outstanding_;
  held_ = !is_access(row.kind) || row.until;
  last_kind_ = row.kind;
  if (aborts) {
    finish(index, time, OpStatus::kAborted);
  } else if (row.kind == OpKind::kCompute) {
    finish(index, time + row.duration, OpStatus::kOk);
  }
  return true;
}

void TraceRunner::issue_rows() {
  do {
    if (!held_) continue;
    const std::uint32_t last = rows_[issued_ - 1];
    if (last_kind_ != OpKind::kFence || outstanding_ > 1) break;
    finish(last, std::max(released_, last_completion_), any_failed_ ? OpStatus::kAborted : OpStatus::kOk);
  } while (issued_ < rows_.size() && issue_next());
  pass_own_rows();
}

// Fences, computes and aborted rows never reach the GPU.
void TraceRunner::pass_own_rows() {
  while (taken_ < issued_ &&
         (!reaches_hardware(trace_->row(rows_[taken_]).kind) || log_->rows[rows_[taken_]].attempts == 0)) {
    ++taken_;
  }
}

Time TraceRunner::next_issue() const {
  return on_fabric(taken_ < issued_ ? log_->rows[rows_[taken_]].issued : retry_);
}

Operation TraceRunner::take(Time /*now*/) {
  const Time issued = next_issue();
  ++accesses_taken_;
  const std::uint32_t index = retry_ == kNever ? rows_[taken_++] : rows_[issued_ - 1];
  retry_ = kNever;
  look_beyond(taken_);
  pass_own_rows();
  const TraceRow row = trace_->row(index);
  return {.issued = issued,
          .id = index | (is_plain(row) ? kPlain : 0),
          .address = row.address,
          .bytes = row.bytes,
          .value = row.value.value_or(0),
          .compare = row.compare,
          .dst = row.dst,
          .group = row.group,
          .kind = row.kind,
          .type = row.type,
          .traffic_class = static_cast<TrafficClass>(row.traffic_class.value_or(kClassOfStream)),
          // The bytes of a repeated row, or of one for a group, count when it succeeds.
          .flags = {.has_data = !is_write(row.kind) || row.value,
                    .is_payload = !row.until && !is_for_group(row.kind)}};
}

// A poll could go on for ever.
void TraceRunner::advanced(Time time, std::uint64_t id) {
  if (!trace_->row(static_cast<std::uint32_t>(id)).until) recorder_->note_progress(time);
}

void TraceRunner::complete(const Completion& completion) {
  const auto index = static_cast<std::uint32_t>(completion.id);
  TraceLog::Entry& entry = log_->rows[index];
  entry.attempts += completion.retries;
  const Time completed = completion.completed + recorder_->skipped();
  if (is_failure(completion.status) || (completion.id & kPlain) != 0) {
    if (!is_failure(completion.status)) recorder_->measure(completion, on_fabric(entry.issued));
    finish(index, completed, completion.status);
    issue_rows();
    return;
  }
  const TraceRow row = trace_->row(index);
  const bool changed =
      row.returns_value() && std::exchange(log_->values[row.reading], completion.value) != completion.value;
  if (row.until) {
    if (completion.value != *row.until) {
      if (changed && entry.attempts < kMostUsefulAttempts) recorder_->note_progress(completion.completed);
      ++entry.attempts;
      retry_ = completed;
      return;
    }
  }
  if ((row.until || is_for_group(row.kind)) && trace_->payload_bytes(row) != 0)
    recorder_->count_delivery(completion.completed, trace_->payload_bytes(row));

  if (is_access(row.kind)) recorder_->measure(completion, on_fabric(entry.issued));
  const bool unexpected = row.expect && completion.value != *row.expect;
  finish(index, completed, unexpected ? OpStatus::kUnexpectedValue : OpStatus::kOk);
  issue_rows();
}

std::optional<std::uint32_t> TraceRunner::stuck_row() const {
  if (held_ && last_kind_ != OpKind::kFence) return rows_[issued_ - 1];
  const auto open = std::find_if(rows_.begin(), rows_.end(),
                                 [&](std::uint32_t row) { return log_->rows[row].completed == kNever; });
  return open == rows_.end() ? std::nullopt : std::optional(*open);
}

}  // namespace flitwise
