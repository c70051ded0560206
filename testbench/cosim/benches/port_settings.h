#pragma once

#include <array>
#include <string_view>

#include "models/link/link_profile.h"

namespace flitwise {

struct PortSetting {
  std::string_view pin;
  Word value;
};

// The settings of rtl/link/port.sv that both ends share, for a link of the model with a cycle of 1 ns.
inline std::array<PortSetting, 10> port_settings(const LinkProfile& link) {
  const Clock clock;
  return {{{"pauses_i", link.pauses},
           {"buffer_flits_i", link.buffer_flits},
           {"pause_flits_i", link.pause_flits},
           {"resume_flits_i", link.resume_flits},
           {"sequence_mask_i", bit(link.sequence_bits) - 1},
           {"replay_frames_i", link.replay_frames},
           {"replay_timeout_i", static_cast<Word>(clock.ceil(link.replay_timeout))},
           {"max_replays_i", link.max_replays},
           {"control_interval_i", static_cast<Word>(clock.floor(link.control_interval))},
           {"training_i", static_cast<Word>(clock.ceil(link.training))}}};
}

}  // namespace flitwise
