// The sending side of the link layer: reads ACKs and credits, packs frames, and replays them.
#include <utility>

#include "models/link/link_layer.h"

namespace flitwise {

template <bool Extras>
void LinkLayer::enqueue(Cycle cycle, Port port, Packet* packet) {
  Controller& link = links_[port];
  if (!link.is_up) [[unlikely]] {
    losses_.discard(cycle, packet);
    return;
  }
  const Vc vc = packet->vc;
  Channel& lane = channel(port, vc);
  if (lane.queue.empty()) {
    link.waiting |= bit(vc);
    agenda_->transmit.add(std::max(cycle, link.free_cycle), port);
  }
  const auto [queued, flits] = Extras && packer_ && !is_for_group(packet->kind)
                                   ? packer_->pack(port, packet)
                                   : Packer::Packed{packet, packet->flits};
  if (!Extras || queued != nullptr) lane.queue.push(queued);
  lane.queued_flits += flits;
  if (lane.queued_flits >= queue_flits_) reset(room_[vc], port);
  if (Extras && counting_ && queued != nullptr) count_queued(cycle, port, vc);
  if (Extras && probed_) show_queue(cycle, port, vc);
}

void LinkLayer::submit(Cycle cycle, Port port, Packet* packet) {
  has_extras_ ? enqueue<true>(cycle, port, packet) : enqueue<false>(cycle, port, packet);
}

// Each control takes effect as of its own arrival, so it does not matter how late it is read.
template <bool Extras>
[[gnu::always_inline]] inline void LinkLayer::read_controls(Cycle cycle, const PortState& at) {
  Controller& link = at.link;
  const Time now = clock_.edge(cycle);
  Time restart = -1;
  link.inbound->controls.pop_while([&](const Wire::ArrivingControl& arriving) {
    const auto [arrival, control] = arriving;
    if (arrival > now) return false;
    if (Extras && probed_) show_control_read(at.port, arrival, control, restart);
    at.lanes[control.vc].credits.update(control.freed);
    restart = link.sender.acknowledge(control.expected, control.nacks) ? arrival : restart;
    if (Extras && probed_) show_sending_levels(clock_.ceil(arrival), at.port, control.vc);
    return true;
  });
  if (Extras && probed_) show_timer(at.port, cycle, restart);
  link.sender.skip(cycle - timer_origin(link, restart));
  link.timer_cycle = cycle;
}

void LinkLayer::read_controls(Cycle cycle, Port port) { read_controls<true>(cycle, state_of(port)); }

void LinkLayer::check_timers(Cycle cycle) {
  timer_check_ = kNever;
  for_each_bit(timed_, [&](unsigned port) {
    read_controls(cycle, static_cast<Port>(port));
    ReplaySender<FrameBody>& sender = links_[port].sender;
    if (sender.timed_out()) {
      if (probed_) show_sender(static_cast<Port>(port), {.go_back = true});
      sender.go_back();
      ++stats_.replay_timeouts;
      agenda_->transmit.add(cycle, port);
    }
    if (sender.next_event() == kNever) {
      reset(timed_, port);
    } else {
      timer_check_ = std::min(timer_check_, cycle + sender.next_event());
    }
  });
}

// Weighted round robin among the virtual channels whose first packet has credits.
template <bool Extras>
[[gnu::always_inline]] inline Packet* LinkLayer::take_packet(const PortState& at) {
  Controller& link = at.link;
  Word eligible = link.waiting;
  for_each_bit(eligible, 0, [&](unsigned vc) {
    if (!has_credits(at.lanes[vc], at.port, vc)) [[unlikely]] {
      eligible &= ~bit(vc);
    }
  });
  if (eligible == 0) return nullptr;
  const unsigned vc = link.arbiter.pick(eligible);
  Channel& lane = at.lanes[vc];
  Packet* const packet = lane.queue.pop();
  if (lane.queue.empty()) link.waiting &= ~bit(vc);
  if (Extras && packer_) packer_->close(at.port, *packet);
  if (!Extras || !link.profile->pauses) {
    if (Extras && probed_) show_credits(at.port, vc, {.flits = packet->flits, .send = true});
    lane.credits.send(packet->flits);
  }
  const bool was_full = lane.queued_flits >= queue_flits_;
  lane.queued_flits -= packet->flits;
  if (was_full && lane.queued_flits < queue_flits_) set(room_[vc], at.port);
  link.arbiter.commit(vc, link.profile->vc_weights[vc]);
  return packet;
}

[[gnu::always_inline]] inline void LinkLayer::send(const PortState& at, Cycle slot, const Frame& frame) {
  Controller& link = at.link;
  const Clock& slots = link.profile->timing.slot;
  link.free_slot = slot + frame.body.slots;
  link.free_cycle = clock_.floor(slots.edge(link.free_slot));
  link.busy += slots.edge(frame.body.slots);
  ++stats_.frames_sent;
  phy_->send_frame(at.port, slot, frame);
}

// Returns false if there is nothing to fill it with.
template <bool Extras>
[[gnu::always_inline]] inline bool LinkLayer::fill_frame(Cycle cycle, const PortState& at, Cycle slot,
                                                         FrameBody& body) {
  Controller& link = at.link;
  const LinkProfile& profile = *link.profile;
  Packet* last = nullptr;
  for (bool closed = false; !closed;) {
    Framer::Inputs in;
    if (Extras && probed_) show_offers(at.port);
    Packet* packet = link.in_framer;
    if (!link.framer.busy()) {
      packet = link.in_framer = take_packet<Extras>(at);
      if (packet != nullptr) {
        packet->mark(profile.queue_span, profile.timing.slot.edge(slot));
        if (Extras && counting_) count_sent(cycle, at.port, *packet);
        in = {.start = true, .bytes = packet->wire_bytes};
      } else if (last == nullptr) {
        return false;
      }
    }
    const Framer::Outputs out = link.framer.eval(in);
    closed = in.close = out.frame_full || !out.packet_ends;
    if (Extras && probed_) show_piece(at.port, in, out);
    link.framer.tick(in, out);
    body.slots = profile.slots_for(out.frame_bytes);
    if (out.packet_ends) {
      packet->mark(profile.wire_span, profile.timing.slot.edge(slot + body.slots) + profile.latency);
      if (last == nullptr) {
        body.packets = packet;
      } else {
        last->next = packet;
      }
      packet->next = nullptr;
      last = packet;
    }
  }
  return true;
}

template <bool Extras>
[[gnu::always_inline]] inline bool LinkLayer::send_new_frame(Cycle cycle, const PortState& at, Cycle slot) {
  Controller& link = at.link;
  Frame frame{.body = {.serial = link.frames_made}, .sequence = link.sender.sequence()};
  if (!fill_frame<Extras>(cycle, at, slot, frame.body)) return false;
  ++link.frames_made;
  send(at, slot, frame);
  if (Extras && probed_) show_sender(at.port, {.push = true, .body = frame.body});
  link.sender.push(frame.body);
  set(timed_, at.port);
  timer_check_ = std::min(timer_check_, cycle + link.sender.ticks_left());
  return true;
}

void LinkLayer::send_old_frame(Cycle cycle, Port port, Cycle slot) {
  Controller& link = links_[port];
  if (probed_) show_sender(port, {.resend = true});
  const std::uint32_t sequence = link.sender.sequence();
  send(state_of(port), slot, {.body = link.sender.resend(), .sequence = sequence, .replayed = true});
  ++stats_.frames_replayed;
  if (counting_) replay_ends_[port] = link.free_cycle;
  check_retries(cycle, port);
}

// A slot is free, and no frame may fill it.
void LinkLayer::wait_to_send(Cycle cycle, Port port) {
  Controller& link = links_[port];
  if (probed_) show_unused_slot(port);
  // A PHY is asked about no earlier slot again, so the next idle copy goes in the next cycle.
  if (link.controls_owed != 0) agenda_->transmit.add(cycle + 1, port);
  if (link.waiting == 0 && !link.framer.busy()) return;
  if (link.sender.can_push()) link.stalled_since = std::min(link.stalled_since, cycle);
  Wire& wire = *link.inbound;
  if (wire.controls.empty()) {
    wire.reader_blocked = true;
  } else {
    agenda_->transmit.add(clock_.ceil(wire.controls.front().arrival), port);
  }
}

template <bool Extras>
[[gnu::always_inline]] inline void LinkLayer::transmit_port(Cycle cycle, const PortState& at) {
  const auto& [link, lanes, port] = at;
  read_controls<Extras>(cycle, at);
  if (const Cycle nack = link.inbound->next_nack_after(cycle); nack != kNever) [[unlikely]] {
    agenda_->transmit.add(nack, port);
  }
  const Clock& slots = link.profile->timing.slot;
  for (Cycle slot = next_slot(link, clock_.edge(cycle));
       (link.waiting | link.controls_owed) != 0 || link.framer.busy() || link.sender.replaying();
       slot = link.free_slot) {
    if (slots.edge(slot) >= clock_.edge(cycle + 1)) {
      agenda_->transmit.add(clock_.floor(slots.edge(slot)), port);
      return;
    }
    if (link.controls_owed != 0) [[unlikely]] {
      repeat_controls(cycle, port, slot);
    }
    if (link.sender.replaying()) [[unlikely]] {
      send_old_frame(cycle, port, slot);
    } else if (!link.sender.can_push() || !send_new_frame<Extras>(cycle, at, slot)) {
      wait_to_send(cycle, port);
      return;
    }
    if (link.stalled_since != kNever) [[unlikely]] {
      stats_.credit_stall += clock_.edge(cycle - std::exchange(link.stalled_since, kNever));
    }
  }
}

template <bool Extras>
void LinkLayer::transmit_due(Cycle cycle) {
  agenda_->transmit.take(cycle, [&](unsigned port) {
    transmit_port<Extras>(cycle, state_of(static_cast<Port>(port)));
    if (Extras && counting_) count_causes(cycle, static_cast<Port>(port));
  });
}
template void LinkLayer::transmit_due<false>(Cycle);
template void LinkLayer::transmit_due<true>(Cycle);

}  // namespace flitwise
