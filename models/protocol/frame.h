#pragma once

#include <cstdint>

#include "models/protocol/packet.h"

namespace flitwise {

// What the replay buffer keeps of a frame.
struct FrameBody {
  // Those that start in this frame, chained. Only a receiver that expects the frame may look.
  Packet* packets = nullptr;
  std::uint16_t slots = 0;
  std::uint16_t further_frames = 0;  // that the last of those packets reaches into
  std::uint32_t serial = 0;  // not on the wire: counts first transmissions, to check the replay protocol
};

struct Frame {
  FrameBody body;
  std::uint32_t sequence = 0;
  bool replayed = false;  // not on the wire: for the latency breakdown
  bool corrupted = false;
  bool rest_follows = false;  // the further frames come next, without a gap or an error
  // The PHY sets these times of arrival. From `head` on, the last packet can be read at line rate.
  Time head = 0;
  Time end = 0;
};

// The cumulative counts in a frame's header or an idle slot. Later ones make up for any that were lost.
class Control {
 public:
  Control() = default;
  // `expected` has at most 24 bits; `freed` is cut to as many.
  Control(std::uint32_t expected, std::uint8_t nacks, std::uint32_t freed, Vc vc)
      : ack_(expected | (std::uint32_t{nacks} << 24)),
        credits_((freed & kCount) | (std::uint32_t{vc} << 24)) {}

  // The ACK: the next sequence number.
  std::uint32_t expected() const { return ack_ & kCount; }
  // So far.
  std::uint8_t nacks() const { return static_cast<std::uint8_t>(ack_ >> 24); }
  // Flits of vc().
  std::uint32_t freed() const { return credits_ & kCount; }
  Vc vc() const { return static_cast<Vc>(credits_ >> 24); }

 private:
  static constexpr std::uint32_t kCount = (1U << 24) - 1;

  std::uint32_t ack_ = 0;
  std::uint32_t credits_ = 0;
};

}  // namespace flitwise
