#include "testbench/cosim/link_peer/link_peer.h"

namespace flitwise {
namespace {

LinkParameters adjusted(LinkParameters settings, const std::function<void(LinkParameters&)>& adjust) {
  if (adjust) adjust(settings);
  return settings;
}

}  // namespace

LinkPeer::LinkPeer(const LinkShape& shape, LinkPlan plan, std::uint64_t seed, Coverage& coverage,
                   const std::function<void(LinkParameters&)>& adjust)
    : plan_(std::move(plan)),
      random_(seed, "link peer"),
      settings_(adjusted(LinkParameters::of(model_.link.port(0)), adjust)),
      sender_(shape, settings_, coverage),
      receiver_(shape, settings_, coverage),
      beat_maker_(settings_.frame_capacity),
      frame_bits_(coverage.point("each_bit_of_a_frame_is_wrong", WireFrame::kBits)),
      control_bits_(coverage.point("each_bit_of_a_control_is_wrong", WireControl::kBits)) {
  model_.deliver_frame = [this](const Frame& frame) { queue_frame(frame); };
  model_.deliver_control = [this](Time arrival, Control control) {
    if (random_.chance(conditions.controls_in)) return false;
    controls_.emplace_back(arrival, control);
    return true;
  };
}

LinkCycle LinkPeer::drive() {
  LinkCycle ports;
  if (training_) {
    train(ports);
    return ports;
  }
  model_.step(++cycle_);
  ports.timer_tick = random_.chance(conditions.ticks);
  ports.tx_ready = random_.chance(conditions.ready);
  if (random_.chance(conditions.asks)) ports.control_asked = static_cast<Vc>(random_.below(plan_.vcs));
  ports.rx_beat = next_beat();
  ports.rx_control = next_control();
  return ports;
}

void LinkPeer::observe(const LinkCycle& ports) {
  receiver_.observe(ports);
  free_accepted_packets();
  if (const std::optional<SenderContract::Sent> sent = sender_.observe(ports)) pass_frame_on(*sent);
  if (ports.control_asked && !random_.chance(conditions.controls_out))
    model_.wire().post(now() + model_.latency(), ports.tx_control.control());
}

bool LinkPeer::is_drained() const {
  return !training_ && model_.is_drained() && receiver_.frames_accepted() == frames_made_ &&
         sender_.is_drained() && receiver_.is_drained();
}

// The packets of a replay may be gone, so a frame's beats are kept from its first transmission.
void LinkPeer::queue_frame(const Frame& frame) {
  if (!frame.replayed) {
    model_frames_.push_back({WireFrame(beat_maker_.beats_of(frame)), frame.body.packets});
    ++frames_made_;
    if (model_frames_.size() > settings_.replay_frames) model_frames_.pop_front();
  }
  const std::uint32_t age = static_cast<std::uint32_t>(frames_made_) - frame.body.serial;
  frames_.push_back({frame.end, frames_made_ - age, model_frames_[model_frames_.size() - age].wire});
}

void LinkPeer::free_accepted_packets() {
  for (; frames_freed_ < receiver_.frames_accepted(); ++frames_freed_) {
    Packet* next = model_frames_[model_frames_.size() - (frames_made_ - frames_freed_)].packets;
    while (next != nullptr) packets_.give_back(std::exchange(next, next->next));
  }
}

// Often the oldest that a replay could bring.
void LinkPeer::queue_duplicate() {
  const std::uint64_t oldest = frames_made_ - model_frames_.size();
  if (receiver_.frames_accepted() <= oldest) return;
  const std::uint64_t index = random_.chance(0.3) ? 0 : random_.below(receiver_.frames_accepted() - oldest);
  frames_.push_front({now(), oldest + index, model_frames_[index].wire});
}

std::optional<LinkBeat> LinkPeer::next_beat() {
  if (beats_given_ == 0 && random_.chance(conditions.duplicates)) queue_duplicate();
  if (frames_.empty() || frames_.front().time > now() || !random_.chance(conditions.feeds))
    return std::nullopt;
  Arrival& arrival = frames_.front();
  const bool comes = beats_given_ != 0 || !random_.chance(conditions.frames_in) || spoil(arrival);
  const LinkBeat beat = arrival.frame.at(beats_given_++);
  if (!comes || beat.is_last) {
    frames_.pop_front();
    beats_given_ = 0;
  }
  return comes ? std::optional(beat) : std::nullopt;
}

// Returns whether it still comes. A frame that would have been accepted mostly has a single wrong bit, and
// each position has its turn.
bool LinkPeer::spoil(Arrival& arrival) {
  if (random_.chance(conditions.vanishes)) return false;
  if (arrival.serial != receiver_.frames_accepted() || random_.chance(0.2)) {
    arrival.frame.corrupt(random_);
    return true;
  }
  frame_bit_ = (frame_bit_ + WireFrame::kBits - 1) % WireFrame::kBits;
  arrival.frame.flip(random_.below(arrival.frame.beats.size()), frame_bit_);
  frame_bits_.hit(frame_bit_);
  return true;
}

// An idle wire repeats the last control now and then.
std::optional<WireControl> LinkPeer::next_control() {
  if (!controls_.empty() && controls_.front().first <= now()) {
    take_control(controls_.front().second);
    controls_.pop_front();
    return WireControl::of(last_control_);
  }
  if (random_.chance(conditions.repeats)) return WireControl::of(last_control_);
  if (random_.chance(std::max(conditions.forges, conditions.controls_in / 4))) return forge_control();
  return std::nullopt;
}

// The count of NACKs may jump, as when the controls with those between are lost.
void LinkPeer::take_control(Control control) {
  const bool is_nack = std::exchange(model_nacks_, control.nacks()) != control.nacks();
  const Word more = !is_nack ? 0 : random_.chance(0.7) ? 1 : bit(random_.below(8));
  last_control_ = {control.expected(), static_cast<std::uint8_t>(last_control_.nacks() + more),
                   control.freed(), control.vc()};
}

// It would bring a replay, acknowledge all frames, or free all flits. Its NACKs differ in more than one bit.
WireControl LinkPeer::forge_control() {
  const Control last = last_control_;
  const std::uint64_t lie = random_.below(4);
  const auto all_frames = static_cast<std::uint32_t>(sender_.frames_sent() & settings_.sequence_mask());
  WireControl forged = WireControl::of({lie == 0 ? all_frames : last.expected(),
                                        static_cast<std::uint8_t>(last.nacks() ^ (lie > 1 ? 3 : 0)),
                                        lie == 1 ? sender_.flits_sent(last.vc()) : last.freed(), last.vc()});
  if (lie <= 1 || !sender_.has_no_cause_to_replay()) {
    forged.flip(random_.below(WireControl::kBits));
    return forged;
  }
  control_bit_ = (control_bit_ + 1) % WireControl::kBits;
  forged.flip(control_bit_);
  control_bits_.hit(control_bit_);
  return forged;
}

// The model gets each packet with the frame in which it ends.
void LinkPeer::pass_frame_on(const SenderContract::Sent& sent) {
  if (sent.is_new) {
    Packet** tail = &design_frames_.emplace_back(nullptr);
    for (const Beat& beat : *sent.beats) {
      if (beat.ends == 0) continue;
      *tail = model_.make_packet(beat.packet(), now());
      tail = &(*tail)->next;
    }
    if (design_frames_.size() > settings_.replay_frames) design_frames_.pop_front();
  }
  const bool has_error = random_.chance(conditions.frames_out);
  if (has_error && random_.chance(conditions.vanishes)) return;
  const Time arrival = now() + model_.latency();
  model_.wire().post(
      {.body = {.packets = design_frames_[design_frames_.size() - (sender_.frames_sent() - sent.serial)],
                .slots = 1,
                .serial = static_cast<std::uint32_t>(sent.serial)},
       .sequence = static_cast<std::uint32_t>(sent.serial & settings_.sequence_mask()),
       .corrupted = has_error,
       .head = arrival,
       .end = arrival});
}

void LinkPeer::retrain() {
  if (!training_) training_ = Training{};
}

// Before and after retrain_i, the design has time to finish what it has in hand.
void LinkPeer::train(LinkCycle& ports) {
  Training& training = *training_;
  if (!receiver_.has_delivered_all() || ++training.silence <= kMaxLatency) return;
  if (training.channels_done == plan_.vcs) return training_.reset();
  if (training.channels_done == 0) restart_model();
  const auto vc = static_cast<Vc>(training.channels_done++);
  const auto [freed, held] = model_.link.status(0).buffers.at(vc);
  ports.retrain = {vc, (freed + held) & CreditSender::kCountMask, freed & CreditSender::kCountMask};
  last_control_ = {0, 0, freed, vc};
  if (training.channels_done == plan_.vcs) training.silence = 0;
}

void LinkPeer::restart_model() {
  LinkLayer::Status design{.frames_accepted = static_cast<std::uint32_t>(receiver_.frames_accepted())};
  for (Vc vc = 0; vc < static_cast<Vc>(plan_.vcs); ++vc)
    design.buffers.at(vc) = {receiver_.flits_freed(vc), receiver_.flits_held(vc)};
  model_.take_down(cycle_ + 1, design);
  model_.link.bring_up(0, design);
  beat_maker_ = BeatMaker(settings_.frame_capacity);
  model_frames_.clear();
  frames_.clear();
  controls_.clear();
  design_frames_.clear();
  frames_made_ = frames_freed_ = beats_given_ = model_nacks_ = 0;
}

}  // namespace flitwise
