#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/base/time.h"

namespace flitwise {

// Work that goes on at one rate and can be shortened only as a whole: a channel of a collective on all its
// ranks, a message, or a long access. All is in bytes of its progress.
struct Strand {
  double done = 0;         // what was dropped included
  double under_way = 0;    // begun, and not done
  bool has_window = true;  // that bounds those
  double room = 0;         // that can be dropped before anything changes
  double grain = 1;        // it drops multiples of this
  double period = 0;       // after which it repeats itself; 0 if it is even throughout
  double spread = 0;       // from its mean part back to its last
                           // Neighbours of one family, other than 0, are expected to have one rate.
  std::uint64_t family = 0;
  // Drops about that much of what is yet to begin, and returns the payload in it.
  std::function<std::uint64_t(double)> drop{};
};

// What a job has under way, seen between windows.
struct Survey {
  // A ring repeats itself with each pass, and within that with each step.
  enum class Scale : std::uint8_t { kPasses, kSteps };

  std::uint64_t stage =
      0;  // changes with anything that could change a rate; the strands keep their order until then
  bool is_held = false;  // by a delay on the fabric's clock, which no skip shortens
  std::vector<Strand> strands{};
};

}  // namespace flitwise
