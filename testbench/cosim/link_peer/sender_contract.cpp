#include "testbench/cosim/link_peer/sender_contract.h"

#include <numeric>

namespace flitwise {

SenderContract::SenderContract(const LinkShape& shape, const LinkParameters& settings, Coverage& coverage)
    : shape_(shape),
      settings_(settings),
      channels_(settings.vcs),
      full_replay_(coverage.point("replays_a_full_buffer")),
      sequence_wraps_(coverage.point("sent_sequence_wraps")),
      long_sequence_(coverage.point("sent_sequence_passes_16_bits")),
      credits_wrap_(coverage.point("sent_flits_wrap")),
      waits_for_credits_(coverage.point("waits_long_for_credits")),
      nacks_wrap_(coverage.point("peers_nacks_wrap")),
      timeouts_(coverage.point("times_out")),
      retrains_(coverage.point("retrains_with_frames_out")) {}

std::optional<SenderContract::Sent> SenderContract::observe(const LinkCycle& ports) {
  if (ports.retrain) retrain(*ports.retrain);
  if (ports.rx_control && ports.rx_control->is_sound()) read_control(ports.rx_control->control());
  take(ports);
  watch_timer(ports);
  watch_recovery(ports);
  watch_progress(ports);
  const std::optional<Sent> sent = ports.tx_beat ? read_beat(*ports.tx_beat, ports) : std::nullopt;
  ++cycle_;
  return sent;
}

void SenderContract::retrain(const Retrain& counts) {
  retrains_.hit_if(frames_kept() != 0);
  for (Channel& channel : channels_) {
    for (Taken& taken : channel.taken) taken.may_be_lost = true;
  }
  channels_.at(counts.vc).sent = counts.sent;
  channels_.at(counts.vc).freed = counts.freed;
  loses_until_ = cycle_ + kMaxLatency;
  kept_.clear();
  frame_.clear();
  sent_ = acknowledged_ = serial_ = open_bytes_ = nacks_ = causes_ = 0;
  debt_.reset();
  full_replay_end_.reset();
}

void SenderContract::read_control(Control control) {
  channels_.at(control.vc()).freed = control.freed();
  if (const std::uint64_t done = (control.expected() - acknowledged_) & settings_.sequence_mask();
      done != 0) {
    acknowledged_ += done;
    restart_ = ticks_;
    quiet_ticks_ = 0;
    debt_.reset();
  }
  if (control.nacks() == nacks_) return;
  nacks_wrap_.hit_if(control.nacks() < nacks_);
  nacks_ = control.nacks();
  ++causes_;
  cause_age_ = quiet_ticks_ = 0;
  if (!debt_ && frames_kept() != 0) debt_ = {"obeys_a_nack"};
}

void SenderContract::take(const LinkCycle& ports) {
  require_rule((ports.taken & ~ports.offered) == 0, "takes_only_an_offer",
               "take_o is {:#b} and offer_valid_i {:#b}", ports.taken, ports.offered);
  for_each_bit(ports.taken, 0, [&](unsigned vc) {
    channels_.at(vc).taken.push_back({ports.offers.at(vc), cycle_ < loses_until_});
    ++queued_;
  });
}

std::optional<SenderContract::Sent> SenderContract::read_beat(const LinkBeat& wire, const LinkCycle& ports) {
  require_rule(ports.tx_ready, "sends_only_when_asked", "tx_valid_o is set without tx_ready_i");
  if (frame_.empty()) begin_frame(wire.beat.sequence);
  if (is_replaying()) {
    const std::vector<Beat>& first = kept(serial_).beats;
    require_rule(wire.beat == first[frame_.size()] && wire.is_last == (frame_.size() + 1 == first.size()),
                 "replays_what_it_sent", "beat {} of frame {} differs from its first transmission",
                 frame_.size(), serial_ & settings_.sequence_mask());
    quiet_ticks_ = 0;
  } else {
    read_new_beat(wire, ports);
  }
  frame_.push_back(wire.beat);
  longest_frame_ = std::max(longest_frame_, std::ssize(frame_));
  if (!wire.is_last) return std::nullopt;

  const std::uint32_t crc = crc_of(frame_);
  require_rule(wire.crc == crc, "ends_a_frame_with_its_crc", "tx_crc_o is {:#x}, and not {:#x}", wire.crc,
               crc);
  const bool is_new = !is_replaying();
  if (is_new) {
    kept_.push_back({frame_, std::exchange(beats_sent_, beats_sent_ + frame_.size())});
    if (kept_.size() > settings_.replay_frames) kept_.pop_front();
    sequence_wraps_.hit_if((++sent_ & settings_.sequence_mask()) == 0);
    long_sequence_.hit_if((sent_ & settings_.sequence_mask()) == bit(16) + 1);
  }
  frame_.clear();
  const Sent sent{serial_, is_new, &kept(serial_).beats};
  if (++serial_ == full_replay_end_) full_replay_.hit();
  return sent;
}

void SenderContract::begin_frame(std::uint32_t sequence) {
  const std::uint32_t mask = settings_.sequence_mask();
  const std::uint64_t age = (sent_ - sequence) & mask;
  require_rule(sequence <= mask && age <= kept_.size(), "numbers_frames_in_order",
               "frame {} is neither the next new one, {}, nor one that may be replayed", sequence,
               sent_ & mask);
  const std::uint64_t serial = sent_ - age;
  require_rule(serial == serial_ || serial <= acknowledged_, "replays_in_order_from_the_oldest",
               "frame {} leaves where {} was next, and {} is the oldest without an ACK", sequence,
               serial_ & mask, acknowledged_ & mask);
  require_rule(age != 0 || frames_kept() < settings_.replay_frames, "keeps_to_its_replay_frames",
               "frame {} leaves while {} have no ACK", sequence, frames_kept());
  if (serial < serial_) go_back();
  if (serial <= acknowledged_) debt_.reset();
  serial_ = serial;
}

// timeout_o may come after the replay that it explains.
void SenderContract::go_back() {
  if (causes_ != 0) {
    --causes_;
  } else if (!unexplained_) {
    unexplained_ = cycle_;
  }
  if (frames_kept() == shape_.frames || (is_full() && frames_kept() < settings_.replay_frames))
    full_replay_end_ = sent_;
}

void SenderContract::read_new_beat(const LinkBeat& wire, const LinkCycle& ports) {
  const Beat& beat = wire.beat;
  const std::uint32_t capacity = settings_.frame_capacity;
  const std::uint32_t before = frame_.empty() ? 0 : frame_.back().frame_bytes;
  const std::uint32_t bytes = beat.frame_bytes;
  require_rule(beat.ends <= 1, "pads_with_zeros", "bits 71 to 69 of a beat are not 0");
  require_rule(frame_.empty() || beat.sequence == frame_.front().sequence, "numbers_frames_in_order",
               "the beats of a frame differ in their sequence numbers");
  require_rule(frame_.size() < shape_.frame_beats(), "keeps_a_frame_to_its_size",
               "a frame has more than {} beats", shape_.frame_beats());
  if (capacity == Framer::kOnePacket) {
    require_rule((beat.ends != 0) == wire.is_last, "keeps_a_frame_to_its_size",
                 "with no frame_capacity_i, a frame is one packet");
  } else {
    require_rule(bytes <= capacity, "keeps_a_frame_to_its_size", "a frame of {} bytes has {}", capacity,
                 bytes);
  }
  require_rule(bytes >= before, "counts_the_bytes_of_a_frame", "they fall from {} to {}", before, bytes);
  open_bytes_ += bytes - before;
  if (beat.ends != 0) end_packet(beat.packet(), ports);
}

void SenderContract::end_packet(const LinkPacket& packet, const LinkCycle& ports) {
  const auto& [vc, descriptor] = packet;
  require_rule(vc < channels_.size(), "sends_what_it_took", "channel {} is not in use", vc);
  Channel& channel = channels_[vc];
  for (bool is_found = false; !is_found; channel.taken.pop_front(), --queued_) {
    require_rule(!channel.taken.empty(), "sends_what_it_took",
                 "{:#x} leaves on channel {}, which has no packet", descriptor.word(), vc);
    const Taken& next = channel.taken.front();
    is_found = next.descriptor.word() == descriptor.word();
    require_rule(is_found || next.may_be_lost, "sends_what_it_took",
                 "{:#x} leaves on channel {}, where {:#x} is next", descriptor.word(), vc,
                 next.descriptor.word());
  }
  require_rule(open_bytes_ == descriptor.bytes, "counts_the_bytes_of_a_frame",
               "a packet of {} bytes has taken {}", descriptor.bytes, open_bytes_);
  require_rule(drawn_from_pool(vc, descriptor.flits) <= settings_.shared_flits, "sends_only_with_credits",
               "{} flits leave on channel {}, which has {} in use", descriptor.flits, vc, channel.in_use());
  const std::uint32_t sent = (channel.sent + descriptor.flits) & CreditSender::kCountMask;
  credits_wrap_.hit_if(sent < std::exchange(channel.sent, sent));
  open_bytes_ = 0;
  ++packets_sent_;

  const auto weights = std::span(settings_.weights).first(settings_.vcs);
  const std::uint64_t most = (2 * std::accumulate(weights.begin(), weights.end(), 0U)) + patience();
  for (Vc other = 0; Channel & each : channels_) {
    const std::optional<std::uint32_t> flits = next_flits(other, ports);
    const bool waits = other != vc && flits && each.in_use() + *flits <= settings_.buffer_flits;
    each.passed_over = waits ? each.passed_over + 1 : 0;
    require_rule(each.passed_over <= most, "serves_every_channel",
                 "channel {} has waited with credits for {} packets", other++, most);
  }
}

void SenderContract::watch_timer(const LinkCycle& ports) {
  const bool is_idle = frames_kept() == 0 && frame_.empty() && open_bytes_ == 0 && queued_ == 0;
  ticks_ += ports.timer_tick ? 1 : 0;
  quiet_ticks_ = frames_kept() == 0 ? 0 : quiet_ticks_ + (ports.timer_tick ? 1 : 0);
  if (!debt_ && quiet_ticks_ > settings_.replay_timeout + kMaxLatency) debt_ = {"replays_after_a_timeout"};

  Cycle& known_restart = restarts_.at(cycle_ % kMaxLatency);
  const bool times_out = ports.timeout && timeout_cycles_ == 0;
  // It may stay up while the PHY is not ready.
  timeout_cycles_ = !ports.timeout ? 0 : timeout_cycles_ + (times_out || ports.tx_ready ? 1 : 0);
  require_rule(timeout_cycles_ <= patience(), "times_out_only_when_due", "timeout_o stays up");
  if (times_out) {
    // Ticks may have been in its pipeline.
    require_rule(ticks_ - known_restart + kMaxLatency >= settings_.replay_timeout, "times_out_only_when_due",
                 "timeout_o comes after about {} of {} ticks", ticks_ - known_restart,
                 settings_.replay_timeout);
    timeouts_.hit();
  }
  if (ports.timeout) {
    causes_ += unexplained_ ? 0 : 1;
    unexplained_.reset();
    cause_age_ = 0;
  }
  if (times_out || is_idle) restart_ = ticks_;
  known_restart = restart_;
}

// Only the cycles count in which it could have begun a replay.
void SenderContract::watch_recovery(const LinkCycle& ports) {
  require_rule(!unexplained_ || cycle_ - *unexplained_ <= kMaxLatency, "replays_only_with_cause",
               "it went back {} cycles ago, with neither a sound NACK nor timeout_o", kMaxLatency);
  if (!ports.tx_ready || (is_replaying() && ports.tx_beat)) return;
  if (++cause_age_ > patience()) causes_ = 0;
  if (!debt_) return;
  require_rule(++debt_->waited <= patience(), debt_->rule, "frame {} has not been sent again",
               acknowledged_ & settings_.sequence_mask());
}

void SenderContract::watch_progress(const LinkCycle& ports) {
  if (ports.tx_beat || ports.taken != 0 || ports.retrain) idle_cycles_ = starved_cycles_ = 0;
  if (!ports.tx_ready || ports.tx_beat) return;
  bool has_packet = false;
  bool has_credits = open_bytes_ != 0;
  for (Vc vc = 0; vc < static_cast<Vc>(channels_.size()); ++vc) {
    const std::optional<std::uint32_t> flits = next_flits(vc, ports);
    has_packet = has_packet || flits;
    has_credits = has_credits || (flits && drawn_from_pool(vc, *flits) <= settings_.shared_flits);
  }
  const char* const work = !frame_.empty()                            ? "the rest of a frame"
                           : std::max(serial_, acknowledged_) < sent_ ? "the rest of a replay"
                           : has_credits && !is_full()                ? "a packet that has credits"
                                                                      : nullptr;
  starved_cycles_ = has_packet && !has_credits ? starved_cycles_ + 1 : 0;
  waits_for_credits_.hit_if(starved_cycles_ == kMaxLatency);
  idle_cycles_ = work == nullptr ? 0 : idle_cycles_ + 1;
  if (work != nullptr)
    require_rule(idle_cycles_ <= patience(), "sends_what_it_can", "{} has waited {} cycles", work,
                 patience());
}

// Of packets that a training may have dropped, any may be the next.
std::optional<std::uint32_t> SenderContract::next_flits(Vc vc, const LinkCycle& ports) const {
  std::uint32_t flits = 0;
  for (const Taken& taken : channels_[vc].taken) {
    flits = std::max<std::uint32_t>(flits, taken.descriptor.flits);
    if (!taken.may_be_lost) return flits;
  }
  if ((ports.offered & bit(vc)) == 0) return std::nullopt;
  return std::max<std::uint32_t>(flits, ports.offers.at(vc).flits);
}

std::uint64_t SenderContract::drawn_from_pool(Vc vc, std::uint32_t more_flits) const {
  std::uint64_t drawn = 0;
  for (Vc each = 0; const Channel& channel : channels_) {
    const std::uint32_t in_use = channel.in_use() + (each++ == vc ? more_flits : 0);
    drawn += in_use - std::min(in_use, settings_.buffer_flits);
  }
  return drawn;
}

std::uint64_t SenderContract::beats_kept() const {
  return frames_kept() == 0 ? 0 : beats_sent_ - kept(acknowledged_).beats_before;
}

// A design may keep room for two frames in hand.
bool SenderContract::is_full() const {
  return frames_kept() == settings_.replay_frames || beats_kept() > shape_.beats - (2 * shape_.frame_beats());
}

bool SenderContract::is_drained() const {
  const auto is_empty = [](const Channel& channel) {
    return std::ranges::all_of(channel.taken, &Taken::may_be_lost);
  };
  return frames_kept() == 0 && open_bytes_ == 0 && (frame_.empty() || is_replaying()) &&
         std::ranges::all_of(channels_, is_empty);
}

}  // namespace flitwise
