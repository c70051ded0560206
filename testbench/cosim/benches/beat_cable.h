#pragma once

#include <array>
#include <deque>
#include <optional>

#include "models/base/bits.h"
#include "models/phy/bit_errors.h"
#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {

// What a port gives its SerDes in a cycle.
struct WireBeat {
  bool valid = false;
  bool first = false;
  std::array<Word, 3> bits{};
};

// One direction between two RTL ports: both SerDes and the cable, with their delay and their bit errors.
class BeatCable {
 public:
  BeatCable(Cycle delay, Random random) : in_flight_(delay), random_(random) {}

  void set_noise(const Noise& noise) { errors_.emplace(noise, Random(random_(), "errors")); }
  // Takes this cycle's beat, and returns the one that arrives.
  WireBeat carry(WireBeat beat) {
    if (beat.valid && errors_)
      errors_->draw(kBeatBits, [&](int at) { beat.bits.at(at / kWordBits) ^= bit(at); });
    in_flight_.push_back(beat);
    beat = in_flight_.front();
    in_flight_.pop_front();
    return beat;
  }

 private:
  std::deque<WireBeat> in_flight_;
  Random random_;
  std::optional<BitErrors> errors_;
};

}  // namespace flitwise
