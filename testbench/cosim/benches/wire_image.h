#pragma once

#include <deque>
#include <vector>

#include "models/phy/group_codec.h"
#include "models/phy/phy_profile.h"
#include "testbench/cosim/benches/beat_cable.h"

namespace flitwise {

using CodewordBeats = std::array<WireBeat, kCodewordSlots>;

// The bits on a wire of the model: the frames and controls that its link layer has put into slots, the latest
// control again in every idle one, and the parity.
class WireImage {
 public:
  WireImage(const PhyProfile& profile, unsigned vcs, bool pauses);

  // The slots of successive calls never fall.
  void add_frame(Cycle slot, const Bytes& bytes);
  void add_control(Cycle slot, Control control);
  // No earlier one is asked for again. All is known before the slot `end`, and what is not counts as zeros.
  CodewordBeats codeword(Cycle number, Cycle end);
  // Of any 32 slots.
  CodewordBeats encode(const Bytes& slots, unsigned lead);

 private:
  struct Slot {
    Bytes bytes;
    unsigned lead;
  };

  void idle_until(Cycle end);

  GroupCodec codec_;
  bool pauses_;
  Control ack_;
  std::vector<Control> counts_;
  std::deque<Slot> slots_;
  Cycle first_slot_ = 0;
};

}  // namespace flitwise
