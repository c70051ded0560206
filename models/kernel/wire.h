#pragma once

#include <algorithm>
#include <cstdint>

#include "models/base/preload.h"
#include "models/base/ring.h"
#include "models/kernel/event_calendar.h"
#include "models/kernel/wire_timing.h"
#include "models/protocol/frame.h"

namespace flitwise {

// One direction of a cable: what is in flight, and when it arrives. A frame wakes the reader at its end and,
// if the reader cuts through, at its head. A control waits until it is read, unless it brings a NACK or the
// reader is blocked.
class alignas(kCacheLine) Wire {
 public:
  void attach(EventCalendar& reader, Port port) {
    reader_ = &reader;
    port_ = port;
  }

  void deliver_heads() { delivers_heads_ = awaits_head_ = true; }

  void post(const Frame& frame) {
    // The reader puts a port back on its wheel for each further frame.
    if (frames_.empty()) wake(reader_->receive, next_due(frame));
    frames_.push(frame);
  }
  void post(Time arrival, Control control) {
    if (control.nacks() != nacks_ || reader_blocked_) [[unlikely]] {
      return post_and_wake(arrival, control);
    }
    controls_.push({arrival, control});
  }

  // The link has gone down.
  void clear();

  // Calls take(frame, is_last) for each frame that has ended by `now`, and take_head(frame) for one of which
  // only the head has come. It has the reader woken for what comes next.
  template <class Take, class TakeHead>
  [[gnu::always_inline]] void read_frames(Time now, Take take, TakeHead take_head) {
    while (!frames_.empty()) {
      const Frame& frame = frames_.front();
      if (frame.end > now) {
        if (awaits_head_ && frame.head <= now) {
          awaits_head_ = false;
          take_head(frame);
        }
        return reader_->receive.add(next_due(frame), port_);
      }
      frames_.drop(1);
      awaits_head_ = delivers_heads_;
      take(frame, frames_.empty() || frames_.front().end > now);
    }
  }
  // Calls take(arrival, control) for each control that has arrived by `now`.
  template <class Take>
  [[gnu::always_inline]] void read_controls(Time now, Take take) {
    controls_.pop_while([&](const ArrivingControl& next) {
      if (next.arrival > now) return false;
      take(next.arrival, next.control);
      return true;
    });
  }
  // For a reader that is blocked.
  void wake_for_next_control();
  // For a reader that has been brought up, perhaps early, by the calendar.
  void wake_for_next_nack(Cycle cycle) {
    if (nack_under_way_) [[unlikely]] {
      find_nack_after(cycle);
    }
  }
  // Of those that have not been read; -1 if there is none.
  Time last_control_arrival() const {
    return controls_.empty() ? -1 : controls_[controls_.size() - 1].arrival;
  }

  // For about so many frames.
  void preload_for_sender(std::uint32_t count) const {
    preload(reader_);
    frames_.preload_room(count);
    controls_.preload_room(2 * count);
  }
  void preload_for_reader(std::uint32_t count) const {
    frames_.preload_items(2 * count);
    controls_.preload_items(4 * count);
  }
  // Those that arrive before `end`.
  void preload_packets(Time end) const;

 private:
  struct ArrivingControl {
    Time arrival = 0;
    Control control;
  };

  Cycle next_due(const Frame& first) const {
    return reader_->clock().ceil(awaits_head_ ? std::min(first.head, first.end) : first.end);
  }
  void wake(Wheel& wheel, Cycle due) {
    wheel.add(due, port_);
    reader_->wake_by(due);
  }
  void post_and_wake(Time arrival, Control control);

  void find_nack_after(Cycle cycle);

  Ring<Frame> frames_;
  Ring<ArrivingControl> controls_;
  bool reader_blocked_ = false;  // the next control is to wake it
  bool nack_under_way_ = false;
  bool delivers_heads_ = false;
  bool awaits_head_ = false;  // of the first frame
  std::uint8_t nacks_ = 0;
  Port port_ = 0;
  EventCalendar* reader_ = nullptr;
  Ring<Cycle> nacks_due_;  // seldom used, so it lies beyond the first cache line
};

}  // namespace flitwise
