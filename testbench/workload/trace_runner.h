#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/interfaces/workload.h"
#include "testbench/formats/trace.h"
#include "testbench/results/recorder.h"
#include "testbench/workload/trace_log.h"

namespace flitwise {

// One GPU's rows of a trace. Rows are issued, in file order, as far ahead as their times are known; the GPU
// takes the accesses and waits among them when it has room. Its own times are on the job's clock.
class TraceRunner final : public Workload {
 public:
  TraceRunner(const Trace& trace, std::vector<std::uint32_t> rows, TraceLog& log, Recorder& recorder);

  Time next_issue() const override;
  Operation take(Time now) override;
  void complete(const Completion& completion) override;
  void delivered(Time time, unsigned bytes) override { recorder_->count_delivery(time, bytes); }
  bool mixes_classes() const override { return trace_->has_classes; }
  void advanced(Time time, std::uint64_t id) override;

  std::uint64_t accesses_taken() const { return accesses_taken_; }

  // The row that holds the later ones, or else the first that has not completed.
  std::optional<std::uint32_t> stuck_row() const;

 private:
  Time on_fabric(Time time) const { return time == kNever ? kNever : time - recorder_->skipped(); }
  void look_beyond(std::size_t place) const;
  void issue_rows();
  bool issue_next();
  void finish(std::uint32_t row, Time time, OpStatus status);
  void pass_own_rows();

  const Trace* trace_;
  TraceLog* log_;
  Recorder* recorder_;
  std::vector<std::uint32_t> rows_;
  std::size_t issued_ = 0;  // of rows_
  std::size_t taken_ = 0;
  std::uint64_t accesses_taken_ = 0;      // with each attempt
  std::size_t outstanding_ = 0;           // issued and not complete
  bool held_ = false;                     // by the last row issued
  OpKind last_kind_ = OpKind::kLoad;      // of that row
  std::vector<std::uint32_t> after_;      // of the row in hand
  std::optional<std::uint32_t> awaited_;  // the latest of those that was found incomplete
  bool any_failed_ = false;
  bool broken_ = false;  // a row that holds all later ones has failed
  Time released_ = 0;    // no later row is issued before this
  Time last_completion_ = 0;
  Time retry_ = kNever;  // when the last row issued tries again
};

}  // namespace flitwise
