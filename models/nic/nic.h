#pragma once

#include <array>

#include "models/base/delay_line.h"
#include "models/chip/chip.h"
#include "models/chip/forwarder.h"
#include "models/nic/nic_config.h"

namespace flitwise {

struct NicDescription {
  ChipDescription chip;  // its GPU's link, and then the network's
  NicConfig config;
  double clock_ghz = 1;
};

// A network adapter. It takes in a packet whole, and sends it on after a fixed delay. The requests of each
// direction first take turns at its message rate, and keep their places in the receive buffer meanwhile.
class Nic final : public Chip, private LinkClient {
 public:
  Nic(NicDescription description, const ChipContext& context);

  void advance(Time until) override;
  void take_loss(Time /*now*/, const Loss& /*loss*/) override {}

  // For observers: how long the busier direction has spent on messages.
  Time messages_busy(Time now) const;

 private:
  struct Direction {
    DelayLine<Packet*> waiting;
    Time free_at = 0;
    Time busy = 0;  // up to then
  };

  void receive(Cycle cycle, Packet* packet) override;

  Time message_time_;
  SpanKey message_span_;
  std::array<Direction, 2> directions_;  // by input
  Forwarder forwarder_;
};

}  // namespace flitwise
