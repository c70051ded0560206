#pragma once

#include <cstddef>
#include <cstdint>

namespace flitwise {

enum class WaitCause : std::uint8_t {
  kNoCredit,     // the next buffer had no room
  kArbitration,  // other packets went first
  kReplay,       // the link was repeating frames, or its replay buffer was full
  kReorder,      // an earlier packet had not yet arrived
};

inline constexpr std::size_t kWaitCauses = 4;

}  // namespace flitwise
