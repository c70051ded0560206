#include "models/link/link_layer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/base/check.h"
#include "models/base/random.h"
#include "models/routing/policies.h"

namespace flitwise {

LinkLayer::LinkLayer(const Description& description, EventCalendar& calendar, PhyService& phy,
                     const ChipContext& context)
    : ports_(make_ports(description, calendar.clock(), phy, context)),
      packer_(
          description.packing.pack_bytes == 0
              ? nullptr
              : std::make_unique<Packer>(description.packing, ports_.size(), context.vcs, *context.packets)),
      alarms_(context, ports_.size()),
      context_{ports_,
               &calendar,
               calendar.clock(),
               &phy,
               &alarms_,
               context.spans->add({.order = 9, .stages = {{"link_queue"}}, .place = description.place}),
               context.classes},
      flow_(context_),
      transmitter_(context_, flow_.controls, packer_.get(), description.queue_flits,
                   context.loss_reporter(calendar.clock())),
      receiver(context_, flow_, packer_.get(), context) {}

std::vector<LinkPort> LinkLayer::make_ports(const Description& description, const Clock& clock,
                                            PhyService& phy, const ChipContext& context) {
  const auto count = static_cast<unsigned>(description.ports.size());
  const PolicyContext chip{description.chip, count,
                           Random(context.seed, context.path(std::string(description.chip)) + ".link")()};
  channels_.reserve(std::size_t{count} * context.vcs);
  std::vector<LinkPort> ports;
  ports.reserve(count);
  for (const LinkProfile* profile : description.ports) {
    const auto index = static_cast<Port>(ports.size());
    channels_.insert(channels_.end(), context.vcs,
                     {.queue = {},
                      .credits = CreditSender(profile->buffer_flits),
                      .buffer = CreditReceiver(profile->buffer_flits)});
    std::unique_ptr<ChannelArbiter>& arbiter = arbiters_[profile];
    if (!arbiter)
      arbiter = make_channel_arbiter(profile->arbiter, *context.policies,
                                     {chip, this, std::span(profile->vc_weights).first(context.vcs)});
    phy.set_replay_depth(index, profile->replay_frames);
    ports.push_back({.profile = profile,
                     .inbound = &phy.inbound(index),
                     .channels = &channels_[std::size_t{index} * context.vcs],
                     .arbiter = arbiter.get(),
                     .index = index,
                     .sender = {profile->sequence_bits, profile->replay_frames,
                                std::max<Cycle>(1, clock.ceil(profile->replay_timeout))},
                     .framer = Framer(profile->frame_capacity),
                     .receiver = ReplayReceiver(profile->sequence_bits),
                     .vcs = static_cast<std::uint8_t>(context.vcs)});
  }
  return ports;
}

void LinkLayer::submit(Cycle cycle, Port port, Packet* packet) {
  transmitter_.submit(cycle, ports_[port], packet);
}

void LinkLayer::release(Cycle cycle, Port port, Vc vc, unsigned flits) {
  flow_.release(cycle, ports_[port], vc, flits);
}

unsigned LinkLayer::load(Cycle cycle, Port port, Vc vc) {
  transmitter_.catch_up(cycle, ports_[port]);
  const LinkChannel& channel = ports_[port].channels[vc];
  return channel.queued_flits + channel.credits.in_use();
}

std::uint32_t LinkLayer::recent_frames() {
  const std::uint64_t frames =
      transmitter_.frames_sent() - std::exchange(frames_noted_, transmitter_.frames_sent());
  return frames < ports_.size() / 4 ? 0 : static_cast<std::uint32_t>((frames / ports_.size()) + 1);
}

void LinkLayer::warm() const {
  preload(ports_.data(), ports_.data() + ports_.size());
  preload(channels_.data(), channels_.data() + channels_.size());
}

void LinkLayer::warm_replay_buffers(std::uint32_t frames) const {
  for (const LinkPort& port : ports_) port.sender.preload_room(frames);
}

LinkLayer::Stats LinkLayer::stats(Time now) const {
  const LinkTransmitter::Stats sent = transmitter_.stats(now);
  return {.frames_sent = sent.frames_sent,
          .frames_corrupted = receiver.stats().frames_corrupted,
          .frames_replayed = sent.frames_replayed,
          .replay_timeouts = sent.replay_timeouts,
          .pauses = flow_.stats().pauses,
          .frames_refused = flow_.stats().frames_refused,
          .packets_poisoned = receiver.stats().packets_poisoned,
          .credit_stall = sent.credit_stall};
}

std::vector<LinkLayer::Wait> LinkLayer::waits() const {
  std::vector<Wait> waits;
  for (const LinkPort& port : ports_) {
    if (port.sender.retries() != 0)
      waits.push_back({port.index, Wait::Cause::kAck, 0, port.sender.unacknowledged()});
    for_each_bit(port.waiting, 0, [&](unsigned vc) {
      if (LinkFlowControl::can_send(port, vc)) return;
      waits.push_back(
          {port.index, Wait::Cause::kCredits, static_cast<Vc>(vc), port.channels[vc].queued_flits});
    });
  }
  return waits;
}

void LinkLayer::audit() {
  for (LinkPort& port : ports_) {
    if (const Time last = port.inbound->last_control_arrival(); last >= 0)
      transmitter_.catch_up(context_.clock.ceil(last), port);
    check(port.sender.unacknowledged() == 0, "a frame was never acknowledged");
    for (const LinkChannel& channel : port.all_channels())
      check(channel.credits.in_use() == 0 && channel.uncounted == 0, "credits were not conserved");
  }
}

Time LinkLayer::busy_until(Port port) const {
  return ports_[port].profile->timing.slot.edge(ports_[port].free_slot);
}

Time LinkLayer::busy_time(Port port, Time now) const {
  return std::max<Time>(0, ports_[port].busy - std::max<Time>(0, busy_until(port) - now));
}

LinkLayer::Status LinkLayer::status(Port index) const {
  const LinkPort& port = ports_[index];
  Status status{.frames_accepted = LinkReceiver::frames_taken(port)};
  for (Vc vc = 0; vc < port.vcs; ++vc) status.buffers.at(vc) = LinkFlowControl::state_of(port, vc);
  return status;
}

// Replays on the old channel say nothing about the new one.
void LinkLayer::set_profile(Time now, Port index, const LinkProfile& profile) {
  LinkPort& port = ports_[index];
  const Clock& slots = profile.timing.slot;
  port.free_slot = slots.ceil(busy_until(index));
  port.free_cycle = context_.clock.floor(slots.edge(port.free_slot));
  port.profile = &profile;
  port.sender.forget_retries();
  flow_.controls.forget_losses(context_.clock.floor(now), port);
}

void LinkLayer::take_down(Time now, Port index, const Status& of_peer) {
  ports_[index].is_up = false;
  transmitter_.take_down(now, ports_[index], of_peer.frames_accepted);
  receiver.take_down(context_.clock.ceil(now), ports_[index]);
  context_.calendar->wake_by(context_.clock.ceil(now));
}

void LinkLayer::bring_up(Port index, const Status& of_peer) {
  LinkPort& port = ports_[index];
  port.is_up = true;
  port.frames_made = 0;
  alarms_.rearm(index);
  LinkReceiver::restart(port);
  for (Vc vc = 0; vc < port.vcs; ++vc) LinkFlowControl::restart(port, vc, of_peer.buffers.at(vc));
}

}  // namespace flitwise
