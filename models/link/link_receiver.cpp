#include "models/link/link_receiver.h"

#include <algorithm>
#include <utility>

#include "models/base/check.h"

namespace flitwise {

LinkReceiver::LinkReceiver(const LinkContext& context, LinkFlowControl& flow, Packer* packer,
                           const ChipContext& chip)
    : ports_(context.ports.data()),
      flow_(&flow),
      packer_(packer),
      packets_(chip.packets),
      losses_(chip.loss_reporter(context.clock)),
      held_(context.ports.size()) {}

// The packet's stamp is the start of its first transmission. Beyond its slots and the wire's latency, it has
// waited for the end of a FEC group, or for a replay.
[[gnu::always_inline]] inline void LinkReceiver::mark_cable(const LinkProfile& profile, Packet& packet,
                                                            std::uint32_t slots, Time arrival,
                                                            bool replayed) {
  const Time soonest = packet.stamp + profile.timing.slot.edge(slots) + profile.latency;
  if (arrival <= soonest) return packet.mark(profile.wire_span, arrival);
  packet.mark(profile.wire_span, soonest);
  const bool is_late = replayed || arrival - soonest > profile.timing.group_time;
  packet.mark(is_late ? profile.replay_span : profile.codeword_span, arrival);
}

void LinkReceiver::deliver_unusual(Cycle cycle, LinkPort& port, Packet* packet) {
  if (packet->flags.poisoned) {
    flow_->release(cycle, port, packet->vc, packet->flits);
    packets_->give_back(packet);
  } else if (packer_ == nullptr || client_->passes_on(*packet)) {
    client_->receive(cycle, packet);
  } else {
    for (Fifo<Packet> members = packer_->unpack(packet); !members.empty();)
      client_->receive(cycle, members.pop());
  }
}

[[gnu::always_inline]] inline void LinkReceiver::deliver(Cycle cycle, LinkPort& port, const Frame& frame,
                                                         Packet* packet, std::uint32_t slots) {
  flow_->occupy(cycle, port, packet->vc, packet->flits);
  mark_cable(*port.profile, *packet, slots, frame.end, frame.replayed);
  packet->input = port.index;
  if (packet->flags.is_bundle || packet->flags.poisoned) return deliver_unusual(cycle, port, packet);
  client_->receive(cycle, packet);
}

Packet* LinkReceiver::poisoned_copy(LinkPort& port, const Packet& packet) {
  Packet* const copy = packets_->copy(packet);
  if (packet.flags.is_bundle) copy->address = packet.bundle.path_key;
  copy->flags = {.travels_alone = true,
                 .is_cell = packet.flags.is_cell,
                 .poisoned = true,
                 .has_via = packet.flags.has_via};
  copy->operands = {};
  port.channels[copy->vc].uncounted += copy->flits;
  ++stats_.packets_poisoned;
  return copy;
}

// While a NACK is out, frames are checked before they go on, so a frame is poisoned at most once on a link.
void LinkReceiver::receive_head(Cycle cycle, Port index, const Frame& frame) {
  LinkPort& port = ports_[index];
  const LinkProfile& profile = *port.profile;
  Packet* packet = frame.body.packets;
  if (!port.receiver.awaits(frame.sequence) || packet == nullptr || !client_->passes_on(*packet)) return;
  if (profile.pauses && !LinkFlowControl::fits(port, packet->vc, packet->flits)) return;
  if (frame.corrupted) [[unlikely]] {
    packet = poisoned_copy(port, *packet);
  } else {
    port.probe.show<LinkEvent::HeadArrived>(*packet);
    port.open = {.frames_left = 1, .flits = packet->flits, .vc = packet->vc, .is_passed_on = true};
  }
  mark_cable(profile, *packet, profile.timing.head_slots, frame.head, frame.replayed);
  packet->input = index;
  client_->receive_head(cycle, packet, frame.end);
}

void LinkReceiver::open_packet(Cycle cycle, LinkPort& port, const Frame& frame, Packet* packet) {
  const WireTiming& timing = port.profile->timing;
  const std::uint16_t further = frame.body.further_frames;
  port.open = {.frames_left = further,
               .flits = packet->flits,
               .vc = packet->vc,
               .is_passed_on = cuts_through_ && frame.rest_follows && client_->passes_on(*packet)};
  if (!port.open.is_passed_on) {
    held_[port.index] = {packet, further + 1U};
    return;
  }
  mark_cable(*port.profile, *packet, 1, frame.head, false);
  packet->input = port.index;
  client_->receive_head(cycle, packet, frame.head + timing.slot.edge(further) - timing.group_time);
}

[[gnu::always_inline]] inline void LinkReceiver::close_packet(Cycle cycle, LinkPort& port,
                                                              const Frame& frame) {
  const OpenPacket open = std::exchange(port.open, {});
  if (!open.is_passed_on)
    return deliver(cycle, port, frame, held_[port.index].packet, held_[port.index].slots);
  flow_->occupy(cycle, port, open.vc, open.flits);
  if (open.released != 0) [[unlikely]] {
    flow_->release(cycle, port, open.vc, open.released);
  }
}

[[gnu::always_inline]] inline void LinkReceiver::unpack(Cycle cycle, LinkPort& port, const Frame& frame) {
  check(frame.body.serial == port.frames_accepted++, "a link lost, repeated or reordered a frame");
  if (port.open.frames_left != 0) {
    const bool was_its_frame = is_within_frame(port);
    if (--port.open.frames_left == 0) close_packet(cycle, port, frame);
    if (was_its_frame) return;
  }
  for (Packet* next = frame.body.packets; next != nullptr;) {
    Packet* const packet = std::exchange(next, next->next);
    if (frame.body.further_frames != 0 && next == nullptr) return open_packet(cycle, port, frame, packet);
    deliver(cycle, port, frame, packet, frame.body.slots);
  }
}

void LinkReceiver::receive(Cycle cycle, Port index, const Frame& frame, bool is_last) {
  LinkPort& port = ports_[index];
  ReplayReceiver::Inputs in{.valid = true, .corrupted = frame.corrupted, .sequence = frame.sequence};
  if (port.profile->pauses && !is_within_frame(port) && port.receiver.eval(in).accept)
    in.corrupted = flow_->refuses(cycle, port, frame);
  if (port.probe.is_watched()) show_arrival(port, frame, in);
  const ReplayReceiver::Outputs out = port.receiver.eval(in);
  port.receiver.tick(in, out);
  if (out.accept) [[likely]] {
    port.ack_is_new = true;
    unpack(cycle, port, frame);
  } else {
    port.ack_is_new = port.ack_is_new || out.nack;
    stats_.frames_corrupted += frame.corrupted ? 1 : 0;
  }
  if (out.nack || (is_last && port.ack_is_new)) flow_->controls.send_ack(cycle, port, out.nack);
}

void LinkReceiver::take_down(Cycle cycle, LinkPort& port) {
  port.frames_accepted = frames_taken(port);
  const OpenPacket open = std::exchange(port.open, {});
  if (open.is_passed_on) {
    port.channels[open.vc].uncounted += open.flits - open.released;
  } else if (open.frames_left != 0) {
    losses_.discard(cycle, held_[port.index].packet);
  }
}

void LinkReceiver::restart(LinkPort& port) {
  port.probe.show<LinkEvent::CameUp>();
  port.frames_accepted = 0;
  port.receiver = ReplayReceiver(port.profile->sequence_bits);
}

}  // namespace flitwise
