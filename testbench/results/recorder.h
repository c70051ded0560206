#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "models/base/histogram.h"
#include "models/interfaces/workload.h"
#include "testbench/results/goodput.h"
#include "testbench/results/path_table.h"
#include "testbench/results/timeline.h"

namespace flitwise {

// What the workloads of one job observe, on one thread. Everything is a sum or an extreme, so neither the
// order of chips matters nor their threads.
class alignas(kCacheLine) Recorder {
 public:
  // Latency and throughput are measured from `start`. What happens from `end` on is outside the run.
  struct Window {
    Time start = 0;
    Time end = kNever;
    bool holds(Time time) const { return time >= start && time < end; }
  };
  struct Totals {
    std::uint64_t completed = 0;
    std::uint64_t failed = 0;
    std::array<std::uint64_t, kStatusNames.size()> failed_as{};
    std::uint64_t payload_bytes = 0;
    std::uint64_t window_bytes = 0;
    Time last_completion = 0;
    Time last_delivery = 0;
    Time progress = 0;  // the latest time, past or planned, at which the job moves on

    void merge(const Totals& other);
  };

  // By fast-forward. A job's clock is ahead of the fabric's by that time. A recorder is told the fabric's
  // times, and keeps the job's, but for `progress`.
  struct Skipped {
    Time time = 0;
    std::uint64_t bytes = 0;
  };

  Recorder(PathTable path, Window window) : window_(window), path_(std::move(path)) {}

  void note_progress(Time time) { totals_.progress = std::max(totals_.progress, time); }
  void count_completion(Time time) {
    note_progress(time);
    if (time >= window_.end) return;
    ++totals_.completed;
    totals_.last_completion = std::max(totals_.last_completion, time + skipped_);
  }
  void count_failure(Time time, OpStatus status) {
    note_progress(time);
    if (time >= window_.end) return;
    ++totals_.failed;
    // What is aborted after a stall has no time of its own.
    if (status != OpStatus::kAborted)
      totals_.last_completion = std::max(totals_.last_completion, time + skipped_);
    ++totals_.failed_as.at(static_cast<std::size_t>(status));
  }
  [[gnu::always_inline]] void measure(const Completion& completion, Time issued) {
    if (timeline_ != nullptr && completion.completed < window_.end) timeline_->add(completion, issued);
    if (!window_.holds(completion.completed)) return;
    latency_.add(completion.completed - issued);
    path_.add(completion, issued);
  }
  void count_delivery(Time time, std::uint64_t bytes) {
    note_progress(time);
    if (time >= window_.end) return;
    totals_.payload_bytes += bytes;
    totals_.last_delivery = std::max(totals_.last_delivery, time + skipped_);
    if (time >= window_.start) totals_.window_bytes += bytes;
    goodput_.add(time + skipped_, bytes);
  }
  // The bytes count as delivered evenly over the time.
  void skip(Time now, Skipped more);
  Time skipped() const { return skipped_; }

  // Replaces a window that starts at kNever.
  void open(Window window);
  void merge(const Recorder& other);
  void follow(Timeline& timeline) { timeline_ = &timeline; }

  const Window& window() const { return window_; }
  const Totals& totals() const { return totals_; }
  const Histogram& latency() const { return latency_; }
  const PathTable& path() const { return path_; }
  const Goodput& goodput() const { return goodput_; }

 private:
  Window window_;
  Time skipped_ = 0;
  Totals totals_;
  Histogram latency_;
  PathTable path_;
  Goodput goodput_;
  Timeline* timeline_ = nullptr;
};

}  // namespace flitwise
