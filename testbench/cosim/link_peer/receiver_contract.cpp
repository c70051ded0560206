#include "testbench/cosim/link_peer/receiver_contract.h"

namespace flitwise {

ReceiverContract::ReceiverContract(const LinkShape& shape, const LinkParameters& settings, Coverage& coverage)
    : shape_(shape),
      settings_(settings),
      channels_(settings.vcs),
      sequence_wraps_(coverage.point("received_sequence_wraps")),
      long_sequence_(coverage.point("received_sequence_passes_16_bits")),
      credits_wrap_(coverage.point("freed_flits_wrap")),
      nacks_wrap_(coverage.point("own_nacks_wrap")),
      longest_frames_(coverage.point("accepts_the_longest_frame")),
      overflows_(coverage.point("peer_overruns_the_buffer")),
      retrains_(coverage.point("retrains_with_flits_held")) {}

void ReceiverContract::observe(const LinkCycle& ports) {
  if (ports.retrain) retrain();
  if (ports.rx_beat) {
    frame_.push_back(ports.rx_beat->beat);
    longest_frame_ = std::max(longest_frame_, std::ssize(frame_));
    if (ports.rx_beat->is_last) end_frame(ports.rx_beat->crc);
  }
  if (ports.delivered) deliver(*ports.delivered);
  if (ports.release_flits != 0) release(ports.release_vc, ports.release_flits);
  for (; !news_.empty() && cycle_ - news_.front().cycle > patience(); news_.pop_front())
    *news_.front().due = news_.front().count;
  if (ports.control_asked) read_control(ports.tx_control, *ports.control_asked);
  watch_flags(ports);
  if (undelivered_ == 0) last_delivery_ = cycle_;
  require_rule(cycle_ - last_delivery_ <= patience(), "delivers_in_time",
               "{} packets of sound frames have waited {} cycles", undelivered_, patience());
  ++cycle_;
}

void ReceiverContract::retrain() {
  retrains_.hit_if(
      std::ranges::any_of(channels_, [](const Channel& each) { return each.accepted != each.released; }));
  frame_.clear();
  std::erase_if(news_, [&](const News& news) { return news.due == &ack_due_; });
  accepted_ = ack_due_ = acknowledged_ = refusals_ = nacks_ = 0;
  has_nacked_ = false;
  loss_.reset();
}

void ReceiverContract::end_frame(std::uint32_t crc) {
  const std::uint32_t mask = settings_.sequence_mask();
  const bool is_sound = crc == crc_of(frame_);
  const std::uint64_t ahead = (frame_.back().sequence - accepted_) & mask;
  if (is_sound && ahead == 0) {
    accept();
  } else {
    ++refusals_;
    last_refusal_ = cycle_;
    if (!is_sound) bad_frames_.push_back(cycle_);
    if ((!is_sound || ahead <= mask / 2) && !has_nacked_ && !loss_) loss_ = cycle_;
  }
  frame_.clear();
}

void ReceiverContract::accept() {
  for (const Beat& beat : frame_) {
    if (beat.ends == 0) continue;
    const LinkPacket packet = beat.packet();
    channels_.at(packet.vc).undelivered.push_back(packet.descriptor);
    channels_.at(packet.vc).accepted += packet.descriptor.flits;
    ++undelivered_;
  }
  news_.push_back({cycle_, &ack_due_, ++accepted_});
  has_nacked_ = false;
  loss_.reset();
  was_overrun_ = was_overrun_ || is_overrun();
  sequence_wraps_.hit_if((accepted_ & settings_.sequence_mask()) == 0);
  long_sequence_.hit_if((accepted_ & settings_.sequence_mask()) == bit(16) + 1);
  longest_frames_.hit_if(frame_.size() == shape_.frame_beats());
}

void ReceiverContract::deliver(const LinkPacket& packet) {
  const auto& [vc, descriptor] = packet;
  require_rule(vc < channels_.size() && !channels_[vc].undelivered.empty(), "delivers_once_and_in_order",
               "{:#x} is delivered on channel {}, for which no accepted frame has a packet",
               descriptor.word(), vc);
  Channel& channel = channels_[vc];
  require_rule(descriptor.word() == channel.undelivered.front().word(), "delivers_once_and_in_order",
               "{:#x} is delivered on channel {}, where {:#x} is next", descriptor.word(), vc,
               channel.undelivered.front().word());
  channel.undelivered.pop_front();
  channel.delivered += descriptor.flits;
  --undelivered_;
  ++packets_delivered_;
  last_delivery_ = cycle_;
}

void ReceiverContract::release(Vc vc, std::uint32_t flits) {
  require_rule(vc < channels_.size() && channels_[vc].released + flits <= channels_[vc].delivered,
               "client_frees_only_what_it_holds", "release_flits_i is {} for channel {}", flits, vc);
  Channel& channel = channels_[vc];
  channel.released += flits;
  news_.push_back({cycle_, &channel.due, channel.released});
  credits_wrap_.hit_if(flits_freed(vc) < flits);
}

void ReceiverContract::read_control(const WireControl& wire, Vc asked) {
  const Control control = wire.control();
  const std::uint32_t mask = settings_.sequence_mask();
  require_rule(wire.is_sound(), "gives_a_control_its_crc", "tx_control_crc_o is {:#x}, and not {:#x}",
               wire.crc, WireControl::of(control).crc);
  require_rule(control.vc() < kMaxVcs, "pads_with_zeros", "bits 63 to 60 of a control are not 0");
  require_rule(control.vc() == asked, "answers_for_the_channel_asked",
               "the control is for channel {}, and not {}", control.vc(), asked);

  const std::uint64_t acknowledged = acknowledged_ + ((control.expected() - acknowledged_) & mask);
  require_rule(control.expected() <= mask && acknowledged <= accepted_, "acknowledges_only_sound_frames",
               "it expects frame {} after it expected {}, and the next in order is {}", control.expected(),
               acknowledged_ & mask, accepted_ & mask);
  require_rule(acknowledged >= ack_due_, "acknowledges_in_time",
               "it expects frame {}, which came sound {} cycles ago", control.expected(), patience());
  acknowledged_ = acknowledged;

  Channel& channel = channels_[asked];
  channel.reported += (control.freed() - channel.reported) & CreditSender::kCountMask;
  require_rule(channel.reported <= channel.released, "credits_follow_the_clients_frees",
               "channel {} reports {} flits freed, and its client has freed {}", asked, control.freed(),
               flits_freed(asked));
  require_rule(channel.reported >= channel.due, "returns_credits_in_time",
               "channel {} reports {} flits freed, and its client had freed {} by {} cycles ago", asked,
               control.freed(), channel.due & CreditSender::kCountMask, patience());
  read_nacks(control.nacks());
}

void ReceiverContract::read_nacks(std::uint8_t nacks) {
  const auto more = static_cast<std::uint8_t>(nacks - nacks_);
  require_rule(more <= refusals_, "nacks_only_what_it_refused",
               "its NACKs go from {} to {}, after {} such frames", nacks_, nacks, refusals_);
  nacks_wrap_.hit_if(nacks < std::exchange(nacks_, nacks));
  refusals_ = cycle_ - last_refusal_ > patience() ? 0 : refusals_ - more;
  if (more != 0) {
    has_nacked_ = true;
    loss_.reset();
  }
  require_rule(!loss_ || cycle_ - *loss_ <= patience(), "nacks_a_loss", "frame {} was lost {} cycles ago",
               accepted_ & settings_.sequence_mask(), patience());
}

void ReceiverContract::watch_flags(const LinkCycle& ports) {
  if (ports.corrupted) {
    require_rule(!bad_frames_.empty(), "flags_only_a_bad_crc",
                 "corrupted_o is set, and no bad frame has ended");
    bad_frames_.pop_front();
  }
  require_rule(bad_frames_.empty() || cycle_ - bad_frames_.front() <= patience(), "flags_a_bad_crc",
               "corrupted_o is not set for a frame that ended {} cycles ago", patience());

  require_rule(!ports.overflow || was_overrun_, "flags_only_an_overflow",
               "overflow_o is set, and the peer has kept to its credits");
  overflows_.hit_if(ports.overflow && !has_flagged_overflow_);
  has_flagged_overflow_ = has_flagged_overflow_ || ports.overflow;
  if (!was_overrun_ || has_flagged_overflow_) return;
  overrun_cycles_ = is_overrun() ? overrun_cycles_ + 1 : 0;
  require_rule(overrun_cycles_ <= patience(), "flags_an_overflow",
               "the buffers have held too much for {} cycles", patience());
}

bool ReceiverContract::is_overrun() const {
  std::uint64_t drawn = 0;
  for (const Channel& channel : channels_) {
    const std::uint64_t held = channel.accepted - channel.released;
    drawn += held - std::min<std::uint64_t>(held, settings_.buffer_flits);
  }
  return drawn > settings_.shared_flits;
}

bool ReceiverContract::is_drained() const {
  return acknowledged_ == accepted_ && std::ranges::all_of(channels_, [](const Channel& channel) {
           return channel.reported == channel.accepted;
         });
}

}  // namespace flitwise
