#include "models/link/link_transmitter.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace flitwise {

LinkTransmitter::LinkTransmitter(const LinkContext& context, ControlSender& controls, Packer* packer,
                                 unsigned queue_flits, LossReporter losses)
    : link_(context),
      packer_(packer),
      queue_flits_(queue_flits),
      room_(context.ports.front().vcs, context.ports.size()),
      timed_(empty_mask(context.ports.size())),
      controls_(&controls),
      losses_(losses),
      uses_(context.ports.size()),
      stalled_since_(context.ports.size()) {
  for (const LinkPort& port : link_.ports) {
    for (unsigned vc = 0; vc < port.vcs; ++vc) set(room_[vc], port.index);
  }
}

void LinkTransmitter::show_queued(Cycle cycle, const LinkPort& port, Vc vc, bool is_new) const {
  if (is_new) port.probe.show<LinkEvent::PacketQueued>(cycle, vc);
  show_queue(port, link_.clock.edge(cycle), vc);
}

[[gnu::always_inline]] inline void LinkTransmitter::enqueue(Cycle cycle, LinkPort& port, Vc vc,
                                                            Packer::Packed packed) {
  LinkChannel& channel = port.channels[vc];
  if (channel.queue.empty()) {
    port.waiting |= bit(vc);
    link_.calendar->transmit.add(std::max(cycle, port.free_cycle), port.index);
  }
  if (packed.to_queue != nullptr) channel.queue.push(packed.to_queue);
  channel.queued_flits += packed.added_flits;
  if (channel.queued_flits >= queue_flits_) reset(room_[vc], port.index);
  if (port.probe.is_watched()) show_queued(cycle, port, vc, packed.to_queue != nullptr);
}

void LinkTransmitter::pack(Cycle cycle, LinkPort& port, Packet* packet) {
  enqueue(cycle, port, packet->vc, packer_->pack(port.index, packet));
}

void LinkTransmitter::submit(Cycle cycle, LinkPort& port, Packet* packet) {
  if (!port.is_up) [[unlikely]] {
    return losses_.discard(cycle, packet);
  }
  if (packer_ != nullptr && !packet->flags.travels_alone) return pack(cycle, port, packet);

  enqueue(cycle, port, packet->vc, {packet, packet->flits});
}

// Each control takes effect as of its own arrival, so it does not matter how late it is read.
[[gnu::always_inline]] inline void LinkTransmitter::read_controls(Cycle cycle, LinkPort& port) const {
  Time restart = -1;  // the arrival that last restarted the timer
  const auto timer_origin = [&] { return restart < 0 ? port.timer_cycle : link_.clock.ceil(restart); };
  port.inbound->read_controls(link_.clock.edge(cycle), [&](Time arrival, Control control) {
    if (port.probe.is_watched()) show_control(port, link_.clock, arrival, control, timer_origin());
    LinkFlowControl::take(port, control);
    restart = port.sender.acknowledge(control.expected(), control.nacks()) ? arrival : restart;
  });
  const Cycle lag = cycle - timer_origin();
  port.probe.show<LinkEvent::TimerRan>(cycle, port.sender, lag);
  port.sender.skip(lag);
  port.timer_cycle = cycle;
}

void LinkTransmitter::catch_up(Cycle cycle, LinkPort& port) const { read_controls(cycle, port); }

void LinkTransmitter::check_timers(Cycle cycle) {
  timer_check_ = kNever;
  for_each_bit(timed_, [&](unsigned index) {
    LinkPort& port = link_.ports[index];
    catch_up(cycle, port);
    if (port.sender.timed_out()) {
      port.probe.show<LinkEvent::Sender>(port.sender, FrameSender::Inputs{.go_back = true}, 0);
      port.sender.go_back();
      ++stats_.replay_timeouts;
      link_.calendar->transmit.add(cycle, index);
    }
    if (port.sender.next_event() == kNever) {
      reset(timed_, index);
    } else {
      timer_check_ = std::min(timer_check_, cycle + port.sender.next_event());
    }
  });
}

[[gnu::always_inline]] inline Word LinkTransmitter::with_credits(const LinkPort& port) {
  Word offered = port.waiting;
  for_each_bit(offered, 0, [&](unsigned vc) {
    if (!LinkFlowControl::can_send(port, vc)) [[unlikely]] {
      offered &= ~bit(vc);
    }
  });
  return offered;
}

// Strict priority hides the channels that it puts last.
void LinkTransmitter::show_offers(const LinkPort& port) const {
  const Word able = link_.classes.is_strict ? with_credits(port) : 0;
  flitwise::show_offers(port, port.waiting & ~(able & ~link_.classes.foremost(able)));
}

// The arbiter chooses among the virtual channels whose first packet has credits.
[[gnu::always_inline]] inline Packet* LinkTransmitter::take_packet(LinkPort& port) {
  Word offered = with_credits(port);
  if (offered == 0) return nullptr;
  if (link_.classes.is_strict) offered = link_.classes.foremost(offered);
  const Vc vc = port.arbiter->choose(port.index, static_cast<std::uint32_t>(offered));
  LinkChannel& channel = port.channels[vc];
  Packet* const packet = channel.queue.pop();
  if (channel.queue.empty()) port.waiting &= ~bit(vc);
  if (packet->flags.is_bundle && packer_ != nullptr) packer_->close(port.index, *packet);
  LinkFlowControl::charge(port, vc, packet->flits);
  const bool was_full = channel.queued_flits >= queue_flits_;
  channel.queued_flits -= packet->flits;
  if (was_full && channel.queued_flits < queue_flits_) set(room_[vc], port.index);
  return packet;
}

[[gnu::always_inline]] inline void LinkTransmitter::occupy_wire(LinkPort& port, Cycle slot,
                                                                Cycle count) const {
  const Clock& slots = port.profile->timing.slot;
  port.free_slot = slot + count;
  port.free_cycle = link_.clock.floor(slots.edge(port.free_slot));
  port.busy += slots.edge(count);
}

[[gnu::always_inline]] inline void LinkTransmitter::send(LinkPort& port, Cycle slot, const Frame& frame) {
  occupy_wire(port, slot, frame.body.slots);
  ++stats_.frames_sent;
  link_.phy->send_frame(port.index, slot, frame);
}

// Returns whether they take slots of their own.
bool LinkTransmitter::send_controls(Cycle cycle, LinkPort& port, Cycle slot) {
  const Cycle slots = cycle < controls_->due(port) ? 0 : controls_->send_owed(cycle, port, slot);
  if (slots != 0) occupy_wire(port, slot, slots);
  uses_[port.index].controls += port.profile->timing.slot.edge(slots);
  return slots != 0;
}

// Returns false if there is nothing to fill it with.
[[gnu::always_inline]] inline bool LinkTransmitter::fill_frame(Cycle cycle, LinkPort& port, Cycle slot,
                                                               FrameBody& body) {
  const LinkProfile& profile = *port.profile;
  Packet** chain_end = &body.packets;
  for (bool closed = false; !closed;) {
    if (port.probe.is_watched()) show_offers(port);
    Framer::Inputs in;
    Packet* const packet = port.framer.busy() ? nullptr : take_packet(port);
    if (packet != nullptr) {
      packet->mark(link_.queue_span, profile.timing.slot.edge(slot));
      packet->next = nullptr;
      uses_[port.index].count(*packet, profile);
      *std::exchange(chain_end, &packet->next) = packet;
      in = {.start = true, .bytes = packet->wire_bytes};
    } else if (!port.framer.busy() && body.slots == 0) {
      return false;
    }
    const Framer::Outputs out = port.framer.eval(in);
    closed = in.close = out.frame_full || !out.packet_ends;
    if (port.probe.is_watched()) show_piece(port, link_.clock.edge(cycle), packet, in, out);
    port.framer.tick(in, out);
    body.slots = static_cast<std::uint16_t>(profile.slots_for(out.frame_bytes));
    if (in.start && out.left != 0)
      body.further_frames = static_cast<std::uint16_t>(profile.frame_size.ceil(out.left));
  }
  return true;
}

[[gnu::always_inline]] inline bool LinkTransmitter::send_new_frame(Cycle cycle, LinkPort& port, Cycle slot) {
  Frame frame{.body = {.serial = port.frames_made}, .sequence = port.sender.sequence()};
  if (!fill_frame(cycle, port, slot, frame.body)) return false;
  ++port.frames_made;
  frame.rest_follows = frame.body.further_frames != 0 && frame.body.further_frames < port.sender.room();
  send(port, slot, frame);
  if (port.probe.is_watched()) show_push(port, link_.clock.edge(cycle), frame.body);
  port.sender.push(frame.body);
  set(timed_, port.index);
  timer_check_ = std::min(timer_check_, cycle + port.sender.ticks_left());
  return true;
}

void LinkTransmitter::send_old_frame(Cycle cycle, LinkPort& port, Cycle slot) {
  if (port.probe.is_watched()) show_offers(port);
  port.probe.show<LinkEvent::Sender>(port.sender, FrameSender::Inputs{.resend = true}, 0);
  const std::uint32_t sequence = port.sender.sequence();
  const Frame frame{.body = port.sender.resend(), .sequence = sequence, .replayed = true};
  send(port, slot, frame);
  uses_[port.index].replays += port.profile->timing.slot.edge(frame.body.slots);
  port.probe.show<LinkEvent::FrameRepeated>(sequence);
  ++stats_.frames_replayed;
  // A receiver that has paused refuses frames on purpose, which is no reason to give up.
  if (port.sender.retries() > port.profile->max_replays && !LinkFlowControl::is_paused(port))
    link_.alarms->raise(link_.clock.edge(cycle), port.index);
}

// A slot is free, and no frame may fill it.
void LinkTransmitter::wait_to_send(Cycle cycle, LinkPort& port) {
  if (port.probe.is_watched()) show_offers(port);
  port.probe.show<LinkEvent::SlotUnused>();
  // A PHY is asked about no earlier slot again, so the next idle copy goes in the next cycle.
  if (port.controls_owed != 0)
    link_.calendar->transmit.add(std::max(cycle + 1, controls_->due(port)), port.index);
  if (port.waiting == 0 && !port.framer.busy()) return;
  if (port.sender.can_push() && !std::exchange(port.is_stalled, true))
    stalled_since_[port.index] = link_.clock.edge(cycle);
  port.inbound->wake_for_next_control();
}

void LinkTransmitter::end_stall(Time now, LinkPort& port) {
  port.is_stalled = false;
  stats_.credit_stall += now - stalled_since_[port.index];
}

[[gnu::always_inline]] inline void LinkTransmitter::serve(Cycle cycle, LinkPort& port) {
  read_controls(cycle, port);
  port.inbound->wake_for_next_nack(cycle);
  const Clock& slots = port.profile->timing.slot;
  for (Cycle slot = port.next_slot(link_.clock.edge(cycle));
       (port.waiting | port.controls_owed) != 0 || port.framer.busy() || port.sender.replaying();
       slot = port.free_slot) {
    if (slots.edge(slot) >= link_.clock.edge(cycle + 1))
      return link_.calendar->transmit.add(link_.clock.floor(slots.edge(slot)), port.index);
    if (port.controls_owed != 0 && send_controls(cycle, port, slot)) [[unlikely]] {
      continue;
    }
    if (port.sender.replaying()) [[unlikely]] {
      send_old_frame(cycle, port, slot);
    } else if (!port.sender.can_push() || !send_new_frame(cycle, port, slot)) {
      return wait_to_send(cycle, port);
    }
    if (port.is_stalled) [[unlikely]] {
      end_stall(link_.clock.edge(cycle), port);
    }
  }
}

void LinkTransmitter::transmit_due(Cycle cycle) {
  link_.calendar->transmit.take(cycle, [&](unsigned index) __attribute__((always_inline)) {
    LinkPort& port = link_.ports[index];
    serve(cycle, port);
    port.probe.show<LinkEvent::PortServed>(cycle);
  });
}

void LinkTransmitter::discard_unsent(Cycle cycle, LinkPort& port, std::uint32_t peer_accepted) {
  // The packets of frames that the peer accepted are its own by now.
  const std::uint32_t kept = port.sender.unacknowledged();
  for (std::uint32_t age = kept - (port.frames_made - peer_accepted); age < kept; ++age) {
    for (Packet* next = port.sender.kept(age).packets; next != nullptr;)
      losses_.discard(cycle, std::exchange(next, next->next));
  }

  for (Vc vc = 0; LinkChannel & channel : port.all_channels()) {
    while (!channel.queue.empty()) {
      Packet* const packet = channel.queue.pop();
      if (packer_ != nullptr) packer_->close(port.index, *packet);
      losses_.discard(cycle, packet);
    }
    channel.queued_flits = 0;
    LinkFlowControl::restart(port, vc, {});
    set(room_[vc++], port.index);
  }
}

void LinkTransmitter::take_down(Time now, LinkPort& port, std::uint32_t peer_accepted) {
  const Cycle cycle = link_.clock.ceil(now);
  discard_unsent(cycle, port, peer_accepted);
  if (port.is_stalled) end_stall(now, port);
  port.waiting = port.controls_owed = 0;
  port.probe.show<LinkEvent::WentDown>(now);
  port.sender.restart();

  port.framer = Framer(port.profile->frame_capacity);
  for (Vc vc = 0; port.probe.is_watched() && vc < port.vcs; ++vc) {
    show_queue(port, link_.clock.edge(cycle), vc);
    show_sending_levels(port, link_.clock.edge(cycle), vc);
  }
}

LinkTransmitter::Stats LinkTransmitter::stats(Time now) const {
  Stats stats = stats_;
  for (const LinkPort& port : link_.ports) {
    if (port.is_stalled) stats.credit_stall += std::max<Time>(0, now - stalled_since_[port.index]);
  }
  return stats;
}

}  // namespace flitwise
