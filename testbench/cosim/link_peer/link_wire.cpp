#include "testbench/cosim/link_peer/link_wire.h"

#include <boost/crc.hpp>
#include <set>

namespace flitwise {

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

std::uint32_t crc_of(std::span<const Beat> frame) {
  boost::crc_32_type crc;
  for (const Beat& beat : frame) crc.process_bytes(&beat, WireFrame::kBeatBits / 8);
  return crc.checksum();
}

void WireFrame::flip(std::size_t beat, unsigned position) {
  if (position >= kBeatBits) {
    crc ^= 1U << (position - kBeatBits);
    return;
  }
  std::array<Word, 2> words = beats[beat].words();
  words.at(position / kWordBits) ^= bit(position % kWordBits);
  beats[beat] = std::bit_cast<Beat>(words);
}

void WireFrame::corrupt(Random& random) {
  std::set<unsigned> positions;
  for (std::uint64_t left = 1 + random.below(3); left != 0; --left) positions.insert(random.below(kBits));
  for (const unsigned position : positions) flip(random.below(beats.size()), position);
}

WireControl WireControl::of(Control control) {
  boost::crc_32_type crc;
  crc.process_bytes(&control, sizeof control);
  return {std::bit_cast<Word>(control), crc.checksum()};
}

void WireControl::flip(unsigned position) {
  if (position < kWordBits) {
    word ^= bit(position);
  } else {
    crc ^= 1U << (position - kWordBits);
  }
}

std::vector<Beat> BeatMaker::beats_of(const Frame& frame) {
  std::vector<Beat> beats;
  const Packet* next = head_ ? nullptr : frame.body.packets;
  for (Framer::Inputs in; !in.close;) {
    in = {.start = !framer_.busy() && (head_ || next != nullptr)};
    if (in.start) {
      open_ = head_ ? *std::exchange(head_, {}) : last_beat_of(*std::exchange(next, next->next));
      in.bytes = open_.packet().descriptor.bytes;
    }
    const Framer::Outputs out = framer_.eval(in);
    in.close = out.frame_full || !out.packet_ends;
    framer_.tick(in, out);
    Beat& beat = beats.emplace_back(out.packet_ends ? open_ : Beat());
    beat.frame_bytes = out.frame_bytes;
    beat.sequence = frame.sequence;
  }
  return beats;
}

}  // namespace flitwise
