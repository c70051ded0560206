#pragma once

#include <cstdint>
#include <vector>

#include "models/link/link_context.h"
#include "models/link/link_events.h"

namespace flitwise {

// Puts ACKs, credit counts and pauses on the outgoing wire. Every control carries the ACK, and the count of
// one virtual channel. One that the wire has lost is owed, and is repeated in each slot until a copy
// survives.
class ControlSender {
 public:
  explicit ControlSender(const LinkContext& context) : link_(context), owed_since_(context.ports.size()) {}

  // What the peer is to be told of a channel's receive buffer.
  static std::uint32_t count_of(const LinkPort& port, Vc vc) {
    if (port.profile->pauses) return port.channels[vc].pausing ? CreditSender::kPause : 0;
    return port.channels[vc].buffer.eval().freed;
  }

  // In the next slot.
  [[gnu::always_inline]] void send(Cycle cycle, LinkPort& port, Vc vc) {
    const bool survives = send_in(port.next_slot(link_.clock.edge(cycle)), port, vc);
    if (!survives || port.controls_owed != 0) [[unlikely]] {
      note_fate(cycle, port, vc, survives);
    }
  }
  [[gnu::noinline]] void repeat_owed(Cycle cycle, LinkPort& port, Cycle slot);
  // The port has another channel, of which the losses so far say nothing.
  void forget_losses(Cycle cycle, const LinkPort& port) { owed_since_[port.index] = cycle; }

 private:
  [[gnu::always_inline]] bool send_in(Cycle slot, LinkPort& port, Vc vc) const {
    const ReplayReceiver::Outputs ack = port.receiver.eval({});
    const Control control{ack.expected, ack.nacks, count_of(port, vc), vc};
    port.probe.show<LinkEvent::ControlSent>(control);
    port.ack_is_new = false;
    return link_.phy->send_control(port.index, slot, control);
  }
  [[gnu::noinline]] void note_fate(Cycle cycle, LinkPort& port, Vc vc, bool survives);

  LinkContext link_;
  std::vector<Cycle> owed_since_;  // by port
};

}  // namespace flitwise
