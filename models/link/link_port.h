#pragma once

#include <flitwise/policy.h>
#include <algorithm>
#include <cstdint>
#include <span>

#include "models/base/fifo.h"
#include "models/blocks/credit_receiver.h"
#include "models/blocks/credit_sender.h"
#include "models/blocks/framer.h"
#include "models/blocks/replay_receiver.h"
#include "models/blocks/replay_sender.h"
#include "models/interfaces/probe.h"
#include "models/link/link_profile.h"

namespace flitwise {

using VcMask = std::uint16_t;
using FrameSender = ReplaySender<FrameBody>;

// One virtual channel of a port.
struct LinkChannel {
  Fifo<Packet> queue;  // to be sent
  std::uint32_t queued_flits = 0;
  CreditSender credits;   // of the peer's receive buffer
  CreditReceiver buffer;  // its own
  bool pausing = false;
  std::uint32_t uncounted = 0;  // flits that the client holds, and that never came to count in the buffer
};

// The packet of which only a part has arrived. It counts in the receive buffer from its last frame on.
struct OpenPacket {
  std::uint16_t frames_left = 0;  // 0 if there is none
  std::uint16_t flits = 0;
  std::uint16_t released = 0;  // by the client already
  Vc vc = 0;
  bool is_passed_on = false;
};

// The state of a port that every frame touches, in three cache lines. The parts of the link layer keep what
// is seldom needed in arrays of their own.
struct alignas(kCacheLine) LinkPort {
  // The first slot that a frame or a control could take at this time.
  Cycle next_slot(Time now) const { return std::max(free_slot, profile->timing.slot.ceil(now)); }
  std::span<LinkChannel> all_channels() const { return {channels, vcs}; }

  const LinkProfile* profile;
  Wire* inbound;
  LinkChannel* channels;
  ChannelArbiter* arbiter;
  Probe probe{};         // shows each LinkEvent
  Cycle free_slot = 0;   // the first that no frame occupies
  Cycle free_cycle = 0;  // in which that slot starts
  Port index;
  VcMask waiting = 0;        // channels with a packet queued
  VcMask controls_owed = 0;  // channels whose control waits to be merged, or was lost
  bool is_up = true;
  bool ack_is_new = false;  // no control has carried it yet

  FrameSender sender;

  Cycle timer_cycle = 0;  // up to which the sender's timer has been advanced
  Time busy = 0;          // of the outgoing wire
  OpenPacket open{};
  Framer framer;
  std::uint32_t frames_made = 0;
  ReplayReceiver receiver;
  std::uint32_t frames_accepted = 0;
  std::uint8_t vcs;
  bool is_stalled = false;  // the wire is free, and no waiting packet has credits
};

static_assert(sizeof(LinkPort) == 3 * kCacheLine);

}  // namespace flitwise
