#pragma once

#include <cstdint>
#include <vector>

#include "models/link/link_context.h"
#include "models/link/link_events.h"

namespace flitwise {

// Puts ACKs, credit counts and pauses on the outgoing wire. Every control carries the ACK, and the count of
// one virtual channel. One that rides in a header and waits for nothing goes in the next slot. Any other is
// owed until the transmitter gives it its turn, and so is one that the wire has lost.
class ControlSender {
 public:
  explicit ControlSender(const LinkContext& context) : link_(context), owed_(context.ports.size()) {}

  // What the peer is to be told of a channel's receive buffer.
  static std::uint32_t count_of(const LinkPort& port, Vc vc) {
    if (port.profile->pauses) return port.channels[vc].pausing ? CreditSender::kPause : 0;
    return port.channels[vc].buffer.eval().freed;
  }

  // Neither a NACK nor a pause waits to be merged.
  [[gnu::always_inline]] void send_ack(Cycle cycle, LinkPort& port, bool is_nack) {
    port.profile->defers_controls ? defer(cycle, port, 0, is_nack) : send_now(cycle, port, 0);
  }
  [[gnu::always_inline]] void send_count(Cycle cycle, LinkPort& port, Vc vc) {
    port.profile->defers_controls ? defer(cycle, port, bit(vc), port.profile->pauses)
                                  : send_now(cycle, port, vc);
  }

  // These two are for a port that owes controls.
  Cycle due(const LinkPort& port) const { return owed_[port.index].due; }
  // Sends them from this slot on, and returns how many slots they take.
  [[gnu::noinline]] Cycle send_owed(Cycle cycle, LinkPort& port, Cycle slot);

  // The port has another channel, of which the losses so far say nothing.
  void forget_losses(Cycle cycle, const LinkPort& port) {
    owed_[port.index].due = std::max(cycle, owed_[port.index].due);
  }

 private:
  struct Owed {
    Cycle due = 0;
    VcMask counts = 0;  // that have changed
  };

  [[gnu::always_inline]] void send_now(Cycle cycle, LinkPort& port, Vc vc) {
    const bool survives = send_in(port.next_slot(link_.clock.edge(cycle)), port, vc);
    if (!survives || port.controls_owed != 0) [[unlikely]] {
      note_fate(cycle, port, vc, survives);
    }
  }
  [[gnu::always_inline]] bool send_in(Cycle slot, LinkPort& port, Vc vc) const {
    const ReplayReceiver::Outputs ack = port.receiver.eval({});
    const Control control{ack.expected, ack.nacks, count_of(port, vc), vc};
    port.probe.show<LinkEvent::ControlSent>(control);
    port.ack_is_new = false;
    return link_.phy->send_control(port.index, slot, control);
  }
  [[gnu::noinline]] void defer(Cycle cycle, LinkPort& port, VcMask counts, bool is_urgent);
  [[gnu::noinline]] void note_fate(Cycle cycle, LinkPort& port, Vc vc, bool survives);

  LinkContext link_;
  std::vector<Owed> owed_;  // by port
};

}  // namespace flitwise
