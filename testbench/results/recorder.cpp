#include "testbench/results/recorder.h"

#include <functional>

namespace flitwise {

void Recorder::Totals::merge(const Totals& other) {
  completed += other.completed;
  failed += other.failed;
  std::ranges::transform(failed_as, other.failed_as, failed_as.begin(), std::plus());
  payload_bytes += other.payload_bytes;
  window_bytes += other.window_bytes;
  last_completion = std::max(last_completion, other.last_completion);
  last_delivery = std::max(last_delivery, other.last_delivery);
  progress = std::max(progress, other.progress);
}

void Recorder::open(Window window) {
  window_ = window;
  if (timeline_ != nullptr) timeline_->open(window.start);
}

void Recorder::skip(Time now, Skipped more) {
  totals_.payload_bytes += more.bytes;
  totals_.window_bytes += more.bytes;
  goodput_.add_evenly(now + skipped_, more.time, more.bytes);
  skipped_ += more.time;
}

void Recorder::merge(const Recorder& other) {
  totals_.merge(other.totals_);
  latency_.merge(other.latency_);
  path_.merge(other.path_);
  goodput_.merge(other.goodput_);
}

}  // namespace flitwise
