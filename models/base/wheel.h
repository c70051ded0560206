#pragma once

#include <bit>
#include <cstddef>
#include <utility>

#include "models/base/bits.h"
#include "models/base/time.h"

namespace flitwise {

// Which ports need attention in which cycle: a mask of ports for each cycle modulo 64.
// A port that is due more than 64 cycles ahead comes up early. Its owner must check the time and put it back.
class Wheel {
 public:
  explicit Wheel(std::size_t ports) : port_count_(ports), ports_(kWordBits * words_for(ports)) {}

  void add(Cycle cycle, std::size_t port) {
    occupied_ |= bit(slot(cycle));
    ports_[(port / kWordBits * kWordBits) + slot(cycle)] |= bit(port);
  }
  bool due(Cycle cycle) const { return (occupied_ & bit(slot(cycle))) != 0; }
  // The first cycle after `cycle` in which a port comes up.
  Cycle next_after(Cycle cycle) const {
    if (occupied_ == 0) return kNever;
    return cycle + 1 + std::countr_zero(std::rotr(occupied_, static_cast<int>(slot(cycle + 1))));
  }

  // Takes the cycle's ports off the wheel and visits them in rising order.
  template <class Visit>
  [[gnu::always_inline]] void take(Cycle cycle, Visit visit) {
    occupied_ &= ~bit(slot(cycle));
    Word* const words = ports_.data() + slot(cycle);
    unsigned first = 0;
    do {
      for (Word left = std::exchange(words[first], 0); left != 0; left &= left - 1)
        visit(first + std::countr_zero(left));
    } while ((first += kWordBits) < port_count_);
  }

 private:
  static std::size_t slot(Cycle cycle) { return static_cast<std::size_t>(cycle) % kWordBits; }

  Word occupied_ = 0;
  unsigned port_count_;
  Mask ports_;  // [64 ports][cycle]
};

}  // namespace flitwise
