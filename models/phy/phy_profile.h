#pragma once

#include <cstdint>
#include <memory>

#include <flitwise/settings.h>
#include "models/base/random.h"
#include "models/blocks/rs_code.h"
#include "models/kernel/wire.h"
#include "models/phy/fec.h"
#include "models/phy/noise.h"

namespace flitwise {

// What follows from a PHY's settings. All ports of a kind share one.
struct PhyProfile {
  // Statistical errors strike units independently: interleave groups or, without FEC, PAM4 symbols.
  struct Units {
    std::int64_t first;
    std::int64_t end;
  };

  PhyProfile(const PhyConfig& config, int slot_bytes, Time propagation, Time medium = 0);

  // The chance that a frame of this many slots is corrupted, over all the slots in which it may start.
  double loss_share(Cycle slots) const;
  // Those that spoil the slots from `first` up to `end`.
  Units units_of(Cycle first, Cycle end) const {
    const Clock& group = timing.group_size;
    if (has_fec) return {group.floor(first * slot_data_bytes), group.ceil(end * slot_data_bytes)};
    constexpr int kPerByte = 8 / kPam4Bits;
    return {first * slot_data_bytes * kPerByte, (end * slot_data_bytes * kPerByte) + burst_reach};
  }

  WireTiming timing;
  bool dark = false;  // the wire delivers nothing
  bool has_fec;
  bool bit_true;
  int slot_data_bytes;  // a slot less any check bytes that the link counts as its own

  double bad_share = 0;  // of codewords; without FEC, of PAM4 symbols that start a burst
  FecGroup fec;
  double unit_share = 0;  // of units that are bad
  Gap gap{0};             // between those
  // Beside the first bad codeword of a group, the chance of each other one.
  double companion_share = 0;
  // Without FEC: the symbols by which bursts, on average, lengthen the stretch that spoils a frame.
  int burst_reach = 0;
  Noise noise;
  std::shared_ptr<const RsCode> code;  // only if bit-true
};

}  // namespace flitwise
