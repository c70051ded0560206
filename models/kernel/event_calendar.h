#pragma once

#include <algorithm>

#include "models/base/ids.h"
#include "models/base/preload.h"
#include "models/base/time.h"
#include "models/base/wheel.h"

namespace flitwise {

// When a chip and its ports next have work. Wires write to it, for times beyond the present window.
class alignas(kCacheLine) EventCalendar {
  // What a sender touches comes first, to share a cache line.
  Clock clock_;
  Time* wake_ = &own_wake_;

 public:
  EventCalendar(Clock clock, unsigned ports) : clock_(clock), receive(ports), transmit(ports) {}
  EventCalendar(const EventCalendar&) = delete;
  EventCalendar& operator=(const EventCalendar&) = delete;

  const Clock& clock() const { return clock_; }
  Time wake() const { return *wake_; }
  void sleep_until(Cycle cycle) { *wake_ = cycle == kNever ? kNever : clock_.edge(cycle); }
  void wake_by(Cycle cycle) { *wake_ = std::min(*wake_, clock_.edge(cycle)); }
  // A scheduler keeps the wake times of all its chips side by side.
  void keep_wake_in(Time& place) {
    place = *wake_;
    wake_ = &place;
  }

  Wheel receive;   // ports with a frame to check
  Wheel transmit;  // ports that may be able to send

 private:
  Time own_wake_ = kNever;
};

}  // namespace flitwise
