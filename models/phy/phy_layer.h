#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/interfaces/layers.h"
#include "models/phy/phy_receiver.h"
#include "models/phy/phy_transmitter.h"

namespace flitwise {

// The PHYs of all a chip's ports.
class PhyLayer final : public PhyService {
 public:
  using Stats = PhyTransmitter::Stats;

  PhyLayer(const std::vector<const PhyProfile*>& ports, EventCalendar& calendar, std::uint64_t seed,
           const std::string& stream)
      : transmitter(ports, seed, stream), receiver(calendar, ports.size()) {}

  void send_frame(Port port, Cycle slot, const Frame& frame) override {
    transmitter.send_frame(port, slot, frame);
  }
  bool send_control(Port port, Cycle slot, Control control) override {
    return transmitter.send_control(port, slot, control);
  }
  void set_replay_depth(Port port, std::uint32_t frames) override {
    transmitter.set_replay_depth(port, frames);
  }
  Wire& inbound(Port port) override { return receiver.wire(port); }

  PhyTransmitter transmitter;
  PhyReceiver receiver;
};

}  // namespace flitwise
