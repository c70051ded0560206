#pragma once

#include <algorithm>
#include <utility>

#include "models/base/ring.h"
#include "models/base/time.h"

namespace flitwise {

// A fixed delay in a clocked chip. An item leaves at the first edge after its own time plus the delay, so the
// part of a cycle that it waited to enter is not paid again.
template <class T>
class DelayLine {
 public:
  struct Entry {
    Cycle due = 0;
    T item{};
  };

  DelayLine(Clock clock, Time delay) : clock_(clock), delay_(delay) {}

  // The item arrived at `time`, in the cycle that ends with this edge.
  [[gnu::always_inline]] void push(Cycle cycle, Time time, const T& item) {
    const Cycle due = std::max(cycle, clock_.ceil(time + delay_));
    const bool overtakes = due < latest_;
    entries_.push({due, item});
    latest_ = std::max(latest_, due);
    if (overtakes) move_forward(due);
  }
  Cycle next_due() const { return entries_.empty() ? kNever : entries_.front().due; }
  T pop() { return entries_.pop().item; }

  Time delay() const { return delay_; }
  const Ring<Entry>& entries() const { return entries_; }

 private:
  [[gnu::noinline]] void move_forward(Cycle due) {
    for (std::uint32_t place = entries_.size() - 1; place != 0 && entries_[place - 1].due > due; --place)
      std::swap(entries_[place - 1], entries_[place]);
  }

  Ring<Entry> entries_;
  Cycle latest_ = 0;
  Clock clock_;
  Time delay_;
};

}  // namespace flitwise
