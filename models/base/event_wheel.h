#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <vector>

#include "models/base/bits.h"
#include "models/base/time.h"

namespace flitwise {

// Events by their cycle modulo 64. One that is due more than 64 cycles ahead wakes its owner early, and
// stays.
template <class Event>
class EventWheel {
 public:
  // For a cycle after the present one.
  void add(Cycle due, const Event& event) {
    occupied_ |= bit(slot(due));
    days_[slot(due)].push_back({due, event});
  }
  Cycle next_after(Cycle cycle) const {
    if (occupied_ == 0) return kNever;
    return cycle + 1 + std::countr_zero(std::rotr(occupied_, static_cast<int>(slot(cycle + 1))));
  }

  // Visits the cycle's events in the order in which they were added. `visit` may not add any.
  template <class Visit>
  void take(Cycle cycle, Visit visit) {
    std::vector<Entry>& day = days_[slot(cycle)];
    std::size_t kept = 0;
    for (const Entry& entry : day) {
      if (entry.due > cycle) {
        day[kept++] = entry;
      } else {
        visit(entry.event);
      }
    }
    day.resize(kept);
    if (kept == 0) occupied_ &= ~bit(slot(cycle));
  }

 private:
  struct Entry {
    Cycle due;
    Event event;
  };

  static std::size_t slot(Cycle cycle) { return static_cast<std::size_t>(cycle) % kWordBits; }

  Word occupied_ = 0;
  std::array<std::vector<Entry>, kWordBits> days_;
};

}  // namespace flitwise
