#include "testbench/cosim/benches/link_wire.h"

#include <cstring>
#include <set>

#include "models/phy/frame_check.h"

namespace flitwise {
namespace {

constexpr std::size_t kBeatBytes = 14;

}  // namespace

std::uint32_t timeout_for_rtl(Cycle timeout) {
  if (timeout > UINT32_MAX)
    throw InputError("link.replay_timeout_ns is too long for the RTL's timer of 32 bits");
  return static_cast<std::uint32_t>(timeout);
}

LinkParameters LinkParameters::of(const LinkPort& port) {
  const LinkProfile& profile = *port.profile;
  return {.vcs = port.vcs,
          .frame_capacity = profile.frame_capacity,
          .sequence_bits = profile.sequence_bits,
          .replay_frames = profile.replay_frames,
          .replay_timeout = port.sender.timeout(),
          .buffer_flits = profile.buffer_flits,
          .shared_flits = profile.shared_flits,
          .weights = profile.vc_weights,
          .pauses = profile.pauses};
}

Burst::Burst(const std::vector<Beat>& beats) : beat_bytes_(kBeatBytes), bytes_(beats.size() * kBeatBytes) {
  for (std::size_t i = 0; i < beats.size(); ++i) std::memcpy(&bytes_[i * kBeatBytes], &beats[i], kBeatBytes);
  append_crc(bytes_);
}

Burst::Burst(Control control) : beat_bytes_(sizeof control), bytes_(sizeof control) {
  std::memcpy(bytes_.data(), &control, sizeof control);
  append_crc(bytes_);
}

void Burst::corrupt(Random& random) {
  std::set<std::uint64_t> flips;
  for (std::uint64_t left = 1 + random.below(3); left != 0; --left)
    flips.insert(random.below(8 * bytes_.size()));
  for (const std::uint64_t flip : flips) bytes_[flip / 8] ^= 1U << (flip % 8);
}

std::size_t Burst::beats() const { return bytes_.size() / beat_bytes_; }

std::array<Word, 2> Burst::words(std::size_t beat) const {
  std::array<Word, 2> words{};
  std::memcpy(words.data(), &bytes_[beat * beat_bytes_], beat_bytes_);
  return words;
}

std::uint32_t Burst::crc() const {
  std::uint32_t crc = 0;
  std::memcpy(&crc, &bytes_[bytes_.size() - kCrcBytes], kCrcBytes);
  return crc;
}

void BeatMaker::note_head(const Packet& packet) {
  open_ = last_beat_of(packet);
  frames_left_ = 1;
  has_head_ = true;
}

std::vector<Beat> BeatMaker::beats_of(const Frame& frame) {
  std::vector<Beat> beats;
  if (frames_left_ != 0 && --frames_left_ == 0) beats.push_back(open_);
  const Packet* const first = std::exchange(has_head_, false) ? nullptr : frame.body.packets;
  for (const Packet* packet = first; packet != nullptr; packet = packet->next)
    beats.push_back(last_beat_of(*packet));
  if (frame.body.further_frames != 0) {
    open_ = beats.back();
    frames_left_ = frame.body.further_frames;
    beats.pop_back();
  }
  if (beats.empty()) beats.emplace_back();
  for (Beat& beat : beats) beat.sequence = frame.sequence;
  return beats;
}

void LinkPorts::configure(const LinkParameters& settings) {
  frame_capacity_.put(settings.frame_capacity);
  sequence_mask_.put(bit(settings.sequence_bits) - 1);
  replay_frames_.put(settings.replay_frames);
  replay_timeout_.put(timeout_for_rtl(settings.replay_timeout));
  buffer_flits_.put(settings.buffer_flits);
  shared_flits_.put(settings.shared_flits);
  for (unsigned vc = 0; vc < size(); ++vc) weights_.put(settings.weights.at(vc), vc);
}

void LinkPorts::put_offer(Vc vc, Descriptor descriptor) {
  offer_valid.set_bit(vc);
  offers.put(descriptor.word(), vc);
}

void LinkPorts::put_beat(const Burst& frame, std::size_t beat) {
  rx_valid.put(1);
  rx_beat.put(frame.words(beat));
  rx_last.put(beat + 1 == frame.beats());
  rx_crc.put(beat + 1 == frame.beats() ? frame.crc() : 0);
}

void LinkPorts::put_control(const Burst& control) {
  rx_control_valid.put(1);
  rx_control.put(control.words(0));
  rx_control_crc.put(control.crc());
}

}  // namespace flitwise
