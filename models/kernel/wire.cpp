#include "models/kernel/wire.h"

namespace flitwise {

void Wire::post_and_wake(Time arrival, Control control) {
  controls_.push({arrival, control});
  const Cycle due = reader_->clock().ceil(arrival);
  if (control.nacks() != nacks_) {
    nacks_ = control.nacks();
    nack_under_way_ = true;
    nacks_due_.push(due);
  }
  reader_blocked_ = false;
  wake(reader_->transmit, due);
}

void Wire::clear() {
  frames_.drop(frames_.size());
  controls_.drop(controls_.size());
  nacks_due_.drop(nacks_due_.size());
  nacks_ = 0;
  awaits_head_ = delivers_heads_;
}

void Wire::wake_for_next_control() {
  if (controls_.empty()) {
    reader_blocked_ = true;
  } else {
    reader_->transmit.add(reader_->clock().ceil(controls_.front().arrival), port_);
  }
}

void Wire::preload_packets(Time end) const {
  for (std::uint32_t age = 0; age < frames_.size() && frames_[age].head < end; ++age) {
    // The packets of a replay may have been accepted, and be another chip's.
    const Frame& frame = frames_[age];
    if (frame.body.packets != nullptr && !frame.replayed) preload_packet(frame.body.packets);
  }
}

void Wire::find_nack_after(Cycle cycle) {
  while (!nacks_due_.empty() && nacks_due_.front() <= cycle) nacks_due_.pop();
  nack_under_way_ = !nacks_due_.empty();
  if (nack_under_way_) reader_->transmit.add(nacks_due_.front(), port_);
}

}  // namespace flitwise
