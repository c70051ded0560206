// Link state: giving up on a link, taking it down, and bringing it up afresh.
#include <utility>

#include "models/link/link_layer.h"

namespace flitwise {

void LinkLayer::raise_alarm(Cycle cycle, Port port) {
  if (alarms_ == nullptr || std::exchange(links_[port].alarmed, true)) return;
  alarms_->push_back({.time = clock_.edge(cycle), .chip = chip_, .port = port});
}

// A receiver that has paused refuses frames on purpose, which is no reason to give up.
void LinkLayer::check_retries(Cycle cycle, Port port) {
  const Controller& link = links_[port];
  if (link.sender.retries() <= link.profile->max_replays) return;
  for (unsigned vc = 0; vc < vcs_; ++vc) {
    if (channel(port, vc).credits.is_paused()) return;
  }
  raise_alarm(cycle, port);
}

// Replays on the old channel say nothing about the new one.
void LinkLayer::set_profile(Time now, Port port, const LinkProfile& profile) {
  Controller& link = links_[port];
  const Clock& slots = profile.timing.slot;
  link.free_slot = slots.ceil(link.profile->timing.slot.edge(link.free_slot));
  link.free_cycle = clock_.floor(slots.edge(link.free_slot));
  link.profile = &profile;
  link.sender.forget_retries();
  link.owed_since = clock_.floor(now);
}

void LinkLayer::discard_unsent(Cycle cycle, Port port, std::uint32_t peer_accepted) {
  Controller& link = links_[port];
  // The packets of frames that the peer accepted are its own by now.
  const std::uint32_t kept = link.sender.unacknowledged();
  for (std::uint32_t age = kept - (link.frames_made - peer_accepted); age < kept; ++age) {
    for (Packet* next = link.sender.kept(age).packets; next != nullptr;) {
      losses_.discard(cycle, std::exchange(next, next->next));
    }
  }
  if (link.framer.busy()) losses_.discard(cycle, link.in_framer);
  for (unsigned vc = 0; vc < vcs_; ++vc) {
    Channel& lane = channel(port, vc);
    while (!lane.queue.empty()) {
      Packet* const packet = lane.queue.pop();
      if (packer_) packer_->close(port, *packet);
      losses_.discard(cycle, packet);
    }
    lane.queued_flits = 0;
    if (probed_) show_credits(port, vc, {.restart = true});
    lane.credits.restart(0, 0);
    set(room_[vc], port);
  }
}

void LinkLayer::take_down(Time now, Port port, const LinkLayer& peer, Port peer_port) {
  discard_unsent(clock_.ceil(now), port, peer.links_[peer_port].frames_accepted);
  Controller& link = links_[port];
  if (link.stalled_since != kNever)
    stats_.credit_stall += now - clock_.edge(std::exchange(link.stalled_since, kNever));
  for (unsigned vc = 0; counting_ && vc < vcs_; ++vc) counters(port, vc).discard_queue(now);
  link.is_up = false;
  link.waiting = link.controls_owed = 0;
  if (probed_) show(port, &LinkProbe::went_down);
  link.sender.restart();
  for (unsigned vc = 0; probed_ && vc < vcs_; ++vc) {
    show_queue(clock_.ceil(now), port, vc);
    show_sending_levels(clock_.ceil(now), port, vc);
  }
  link.framer = Framer(link.profile->frame_capacity);
  link.inbound->clear();
  agenda_->wake_by(clock_.ceil(now));
}

void LinkLayer::bring_up(Port port, const LinkLayer& peer, Port peer_port) {
  Controller& link = links_[port];
  link.is_up = true;
  link.alarmed = false;
  link.frames_made = link.frames_accepted = 0;
  if (probed_) show(port, &LinkProbe::came_up);
  link.receiver = ReplayReceiver(link.profile->sequence_bits);
  // Training tells each sender what its peer's buffers still hold.
  for (unsigned vc = 0; vc < vcs_; ++vc) {
    const Channel& far = peer.channel(peer_port, vc);
    const std::uint32_t count = count_to_report(link, far);
    const std::uint32_t sent = link.profile->pauses ? 0 : count + far.buffer.eval().occupancy;
    if (probed_) show_credits(port, vc, {.freed = count, .restart = true, .sent = sent});
    channel(port, vc).credits.restart(sent, count);
  }
}

}  // namespace flitwise
