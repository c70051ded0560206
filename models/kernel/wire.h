#pragma once

#include <cstdint>

#include "models/base/preload.h"
#include "models/base/ring.h"
#include "models/kernel/event_calendar.h"
#include "models/protocol/frame.h"

namespace flitwise {

// The fixed timing of a wire.
struct WireTiming {
  Clock slot;
  int slot_bytes = 0;
  Time serdes = 0;
  Time fec = 0;
  Time propagation = 0;
  Time medium = 0;  // retimers or optical modules

  // From the end of a slot at the sender until the receiver has decoded it.
  Time latency() const { return serdes + fec + propagation + medium; }
  // From the start of a slot.
  Time shortest_delay() const { return slot.period() + latency(); }
};

// One direction of a cable: what is in flight, and when it arrives. A frame wakes the reader. A control waits
// until it is read, unless it brings a NACK or the reader is blocked.
class alignas(kCacheLine) Wire {
 public:
  void attach(EventCalendar& reader, Port port) {
    reader_ = &reader;
    port_ = port;
  }

  void post(Time arrival, const Frame& frame) {
    const Cycle due = reader_->clock().ceil(arrival);
    // The reader puts a port back on its wheel for each further frame.
    if (frames_.empty()) wake(reader_->receive, due);
    frames_.push({due, frame});
  }
  void post(Time arrival, Control control) {
    if (control.nacks() != nacks_ || reader_blocked_) [[unlikely]] {
      return post_and_wake(arrival, control);
    }
    controls_.push({arrival, control});
  }

  // The link has gone down.
  void clear();

  // Calls take(frame, is_last) for each frame that is due, and has the reader woken for the next.
  template <class Take>
  [[gnu::always_inline]] void read_frames(Cycle cycle, Take take) {
    for (bool is_due = has_frame_due(cycle); is_due;) {
      const Frame frame = frames_.pop().frame;
      is_due = has_frame_due(cycle);
      take(frame, !is_due);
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

  // For about so many frames_.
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
  void preload_packets(Cycle end) const;

 private:
  struct ArrivingFrame {
    Cycle due = 0;  // the reader's
    Frame frame;
  };
  struct ArrivingControl {
    Time arrival = 0;
    Control control;
  };

  bool has_frame_due(Cycle cycle) {
    if (frames_.empty()) return false;
    if (frames_.front().due <= cycle) return true;
    reader_->receive.add(frames_.front().due, port_);
    return false;
  }
  void wake(Wheel& wheel, Cycle due) {
    wheel.add(due, port_);
    reader_->wake_by(due);
  }
  void post_and_wake(Time arrival, Control control);

  void find_nack_after(Cycle cycle);

  Ring<ArrivingFrame> frames_;
  Ring<ArrivingControl> controls_;
  bool reader_blocked_ = false;  // the next control is to wake it
  bool nack_under_way_ = false;
  std::uint8_t nacks_ = 0;
  Port port_ = 0;
  EventCalendar* reader_ = nullptr;
  Ring<Cycle> nacks_due_;  // seldom used, so it lies beyond the first cache line
};

}  // namespace flitwise
