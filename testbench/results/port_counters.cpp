#include "testbench/results/port_counters.h"

namespace flitwise {

PortCounters::PortCounters(Chip& chip, Port port)
    : port_(&chip.link.port(port)), clock_(chip.clock()), channels_(port_->vcs) {
  Probe& probe = chip.link.probe(port);
  probe.on<LinkEvent::Level>([this](const LinkEvent::Level& level) {
    if (level.what == LinkEvent::Level::Of::kBuffer)
      channels_[level.vc].set_occupancy(level.time, level.value);
  });
  probe.on<LinkEvent::PacketQueued>([this](const LinkEvent::PacketQueued& event) {
    channels_[event.vc].enqueue(clock_.edge(event.cycle));
    find_causes(event.cycle);
  });
  probe.on<LinkEvent::Piece>([this](const LinkEvent::Piece& piece) {
    if (piece.starting != nullptr) count_sent(*piece.starting);
  });
  probe.on<LinkEvent::PortServed>([this](const LinkEvent::PortServed& event) { find_causes(event.cycle); });
  probe.on<LinkEvent::FrameRepeated>([this](const auto&) { replay_end_ = port_->free_cycle; });
  probe.on<LinkEvent::WentDown>([this](const LinkEvent::WentDown& event) {
    for (ChannelCounters& channel : channels_) channel.discard_queue(event.time);
  });
}

void PortCounters::count_sent(const Packet& packet) {
  const LinkProfile& profile = *port_->profile;
  const double slots = profile.wire_cost(packet.wire_bytes) / profile.timing.slot_bytes;
  channels_[packet.vc].send(clock_.edge(port_->timer_cycle), packet.flits,
                            slots * to_ns(profile.timing.slot.period()));
}

// The cause that is found holds until the port is served again.
void PortCounters::find_causes(Cycle cycle) {
  const bool replays = !port_->sender.can_push() || cycle < replay_end_;
  for_each_bit(port_->waiting, 0, [&](unsigned vc) {
    const WaitCause otherwise =
        LinkFlowControl::can_send(*port_, vc) ? WaitCause::kArbitration : WaitCause::kNoCredit;
    channels_[vc].set_cause(clock_.edge(cycle), replays ? WaitCause::kReplay : otherwise);
  });
}

}  // namespace flitwise
