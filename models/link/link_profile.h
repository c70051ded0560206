#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <flitwise/settings.h>
#include <string>
#include "models/base/ids.h"
#include "models/blocks/framer.h"
#include "models/kernel/wire.h"
#include "models/protocol/span.h"

namespace flitwise {

inline int slot_bytes_of(const LinkConfig& config) {
  return config.framing == Framing::kFixed ? config.frame_bytes : config.slot_bytes;
}

// What follows from a link's settings. All ports of a kind share one.
struct LinkProfile {
  // `slowest_cycle` is the longer clock period of the two chips.
  LinkProfile(const LinkConfig& config, const WireTiming& wire, const PacketFormat& format,
              int longest_packet_bytes, Time slowest_cycle, SpanTable& spans);

  // Of a frame that holds this much of packets.
  std::uint32_t slots_for(std::uint32_t bytes) const {
    return static_cast<std::uint32_t>(std::max<Cycle>(1, slot_size.ceil(bytes + overhead_bytes)));
  }
  // From its first to its last, for a packet that finds the wire idle.
  Cycle slots_of_packet(std::uint32_t bytes) const {
    return frame_capacity == Framer::kOnePacket ? slots_for(bytes)
                                                : std::max<Cycle>(1, frame_size.ceil(bytes));
  }
  // The share of the wire that a packet of this size takes in a busy stream, in bytes.
  double wire_cost(int packet_bytes) const;

  WireTiming timing;
  Time latency = timing.latency();
  Clock slot_size;     // in bytes
  Clock payload_unit;  // likewise; a payload is padded to it
  std::uint32_t overhead_bytes;
  std::uint32_t frame_capacity;  // for a Framer
  Clock frame_size;              // the same, of fixed frames
  SpanKey wire_span;
  SpanKey codeword_span;
  SpanKey replay_span;
  bool pauses;
  bool defers_controls;  // they take slots of their own, or wait to be merged
  std::uint32_t control_bytes;
  Time control_interval;
  std::array<std::uint8_t, kMaxVcs> vc_weights{};
  std::uint32_t buffer_flits;
  std::uint32_t shared_flits;
  std::uint32_t pause_flits = 0;   // from this fill on, a receiver pauses its sender
  std::uint32_t resume_flits = 0;  // and until it is down to this
  std::uint32_t longest_flits;     // of any packet
  std::uint32_t frame_flits;       // that fill a fixed frame; otherwise 0
  Cycle longest_slots;
  unsigned sequence_bits;
  Time round_trip;  // the longest from the start of a frame until its ACK has been read, without errors
  std::uint32_t replay_frames;
  Time replay_timeout;
  std::uint32_t max_replays;
  Time training;
  std::string arbiter;

 private:
  void set_pause_levels(const LinkConfig& config, const PacketFormat& format, int longest_packet_bytes);
};

}  // namespace flitwise
