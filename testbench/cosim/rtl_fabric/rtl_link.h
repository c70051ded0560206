#pragma once

#include <array>
#include <vector>

#include "models/fabric/fabric.h"
#include "testbench/cosim/benches/beat_cable.h"
#include "testbench/cosim/module/rtl_instance.h"

namespace flitwise {

// What lies between a GPU's RTL port and the switch's: their SerDes and the cable, with its errors and
// faults. The SerDes loses all beats from a fault until it has been detected, and then reports the lanes that
// are left.
class RtlLink {
 public:
  RtlLink(const Fabric& fabric, GpuId gpu, std::array<const RtlInstance*, 2> ports, std::uint64_t seed);

  // Before time 0 the link is perfect.
  void carry(Cycle cycle);
  // A fault is at work that will end.
  bool awaits_repair() const { return awaits_repair_; }
  // From the next cycle on it has no faults.
  void repair();

 private:
  struct Direction {
    RtlBits valid, first, symbols;
    RtlBits valid_in, first_in, symbols_in, lanes;
    BeatCable cable;
  };

  void apply_faults(Time now);

  PhyConfig phy_;
  Time detection_;
  std::vector<Fault> faults_;  // that strike it
  std::vector<Direction> directions_;
  Time next_change_ = 0;
  bool is_cut_ = false;
  bool awaits_repair_ = false;
};

}  // namespace flitwise
