#include "models/link/link_layer.h"

#include <utility>
#include "models/base/check.h"

namespace flitwise {

LinkLayer::LinkLayer(const sc_core::sc_module_name& name, const std::vector<const LinkProfile*>& ports,
                     Agenda& agenda, unsigned queue_flits, const ChipContext& context,
                     const PacketFormat& format)
    : sc_module(name),
      agenda_(&agenda),
      clock_(agenda.clock()),
      room_(context.vcs, ports.size()),
      timed_(empty_mask(ports.size())),
      queue_flits_(queue_flits),
      vcs_(context.vcs),
      losses_(context.loss_reporter(clock_)),
      alarms_(context.alarms),
      chip_(context.chip) {
  if (format.pack_bytes != 0)
    packer_ = std::make_unique<Packer>(format, ports.size(), vcs_, *context.packets);
  has_extras_ = packer_ || std::ranges::any_of(ports, &LinkProfile::pauses);
  service.bind(*this);
  links_.reserve(ports.size());
  for (const LinkProfile* profile : ports) {
    for (unsigned vc = 0; vc < vcs_; ++vc) {
      set(room_[vc], links_.size());
      channels_.push_back({.queue = {},
                           .credits = CreditSender(profile->buffer_flits),
                           .buffer = CreditReceiver(profile->buffer_flits)});
    }
    const Cycle timeout = std::max<Cycle>(1, clock_.ceil(profile->replay_timeout));
    links_.push_back({.profile = profile,
                      .receiver = ReplayReceiver(profile->sequence_bits),
                      .sender = {profile->sequence_bits, profile->replay_frames, timeout},
                      .framer = Framer(profile->frame_capacity)});
  }
}

void LinkLayer::end_of_elaboration() { connect(*phy[0], *client[0]); }

void LinkLayer::connect(PhyService& its_phy, LinkClient& its_client) {
  phy_ = &its_phy;
  client_ = &its_client;
  Port port = 0;
  for (Controller& link : links_) {
    phy_->set_replay_depth(port, link.profile->replay_frames);
    link.inbound = &phy_->inbound(port);
    link.inbound->attach(*agenda_, port++);
  }
}

std::uint32_t LinkLayer::recent_frames() {
  const std::uint64_t frames = stats_.frames_sent - std::exchange(frames_noted_, stats_.frames_sent);
  return frames < links_.size() / 4 ? 0 : static_cast<std::uint32_t>((frames / links_.size()) + 1);
}

void LinkLayer::warm() const {
  preload(links_.data(), links_.data() + links_.size());
  preload(channels_.data(), channels_.data() + channels_.size());
}

void LinkLayer::warm_traffic(Cycle end, std::uint32_t frames) const {
  for (const Controller& link : links_) {
    preload(link.inbound);
    link.sender.preload_room(frames);
  }
  for (const Controller& link : links_) link.inbound->preload_for_reader(frames);
  for (const Controller& link : links_) {
    const auto& arriving = link.inbound->frames;
    for (std::uint32_t age = 0; age < arriving.size() && arriving[age].due < end; ++age) {
      // The packets of a replay may have been accepted, and be another chip's.
      const Frame& frame = arriving[age].frame;
      if (frame.body.packets != nullptr && !frame.replayed) preload_packet(frame.body.packets);
    }
  }
}

LinkLayer::Stats LinkLayer::stats(Time now) const {
  Stats stats = stats_;
  for (const Controller& link : links_) {
    if (link.stalled_since != kNever)
      stats.credit_stall += std::max<Time>(0, now - clock_.edge(link.stalled_since));
  }
  return stats;
}

std::vector<LinkLayer::Wait> LinkLayer::waits() const {
  std::vector<Wait> waits;
  Port port = 0;
  for (const Controller& link : links_) {
    if (link.sender.retries() != 0) {
      waits.push_back({port, Wait::Cause::kAck, 0, link.sender.unacknowledged()});
    }
    for_each_bit(link.waiting, 0, [&](unsigned vc) {
      const Channel& lane = channel(port, vc);
      if (has_credits(port, vc)) return;
      waits.push_back({port, Wait::Cause::kCredits, static_cast<Vc>(vc), lane.queued_flits});
    });
    ++port;
  }
  return waits;
}

void LinkLayer::audit() {
  Port port = 0;
  for (const Controller& link : links_) {
    if (!link.inbound->controls.empty())
      read_controls(clock_.ceil(link.inbound->controls.back().arrival), port);
    check(link.sender.unacknowledged() == 0, "a frame was never acknowledged");
    for (unsigned vc = 0; vc < vcs_; ++vc) {
      check(channel(port, vc).credits.in_use() == 0, "credits were not conserved");
    }
    ++port;
  }
}

}  // namespace flitwise
