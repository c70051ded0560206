#include "models/link/link_profile.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "models/base/check.h"

namespace flitwise {
namespace {

constexpr int kTimeoutRoundTrips = 4;

}  // namespace

LinkProfile::LinkProfile(const LinkConfig& config, const WireTiming& wire, const PacketFormat& format,
                         int longest_packet_bytes, Time slowest_cycle, SpanTable& spans)
    : timing(wire),
      slot_size(wire.slot_bytes),
      payload_unit(format.payload_unit_bytes),
      overhead_bytes(config.frame_overhead_bytes),
      frame_capacity(config.framing == Framing::kFixed ? config.frame_bytes - overhead_bytes
                                                       : Framer::kOnePacket),
      frame_size(std::max(1U, frame_capacity)),
      wire_span(spans.add({.site = Span::Site::kNextCable,
                           .stages = {{"serialise"},
                                      {"serdes", wire.serdes},
                                      {"propagation", wire.propagation},
                                      {"medium", wire.medium},
                                      {"fec", wire.fec}}})),
      // Its one stage that takes time has the place of the wire's, so that the two add up.
      codeword_span(spans.add(
          {.site = Span::Site::kSameCable,
           .stages = {{"serialise", 0}, {"serdes", 0}, {"propagation", 0}, {"medium", 0}, {"fec"}}})),
      replay_span(spans.add({.site = Span::Site::kSameCable, .order = 1, .stages = {{"replay"}}})),
      pauses(config.flow_control == FlowControl::kPause),
      defers_controls(config.control_bytes != 0 || config.control_interval_ns != 0),
      control_bytes(config.framing == Framing::kPacket ? config.control_bytes : 0),
      control_interval(from_ns(config.control_interval_ns)),
      buffer_flits(config.buffer_flits),
      shared_flits(config.shared_flits),
      longest_flits(format.flits(longest_packet_bytes)),
      frame_flits(frame_capacity == Framer::kOnePacket ? 0 : format.flits(static_cast<int>(frame_capacity))),
      longest_slots(frame_capacity == Framer::kOnePacket ? slots_for(longest_packet_bytes) : 1),
      sequence_bits(config.sequence_bits),
      max_replays(config.max_replays),
      training(from_ns(config.training_ns)),
      arbiter(config.arbiter) {
  for (std::size_t vc = 0; vc < vc_weights.size(); ++vc) {
    vc_weights.at(vc) = static_cast<std::uint8_t>(config.vc_weights.at(vc % config.vc_weights.size()));
  }
  // The frame itself, one in the ACK's way, the controls, a FEC group each way, and at each end the wait for
  // a clock edge and a slot.
  const Cycle control_slots = std::max<Cycle>(1, slot_size.ceil(Cycle{3} * control_bytes));
  round_trip = timing.slot.edge((2 * longest_slots) + control_slots + 1) +
               (2 * (latency + timing.group_time)) + (4 * slowest_cycle) + control_interval;
  const Cycle numbered = (Cycle{1} << (sequence_bits - 1)) - 1;
  // A packet is cut through only if there is room for all its frames.
  const Cycle spanned = frame_capacity == Framer::kOnePacket ? 0 : slots_of_packet(longest_packet_bytes);
  replay_frames = config.replay_frames.value_or(std::min(numbered, timing.slot.ceil(round_trip) + spanned));
  replay_timeout =
      config.replay_timeout_ns ? from_ns(*config.replay_timeout_ns) : kTimeoutRoundTrips * round_trip;
  if (pauses) set_pause_levels(config, format, longest_packet_bytes);
}

void LinkProfile::set_pause_levels(const LinkConfig& config, const PacketFormat& format,
                                   int longest_packet_bytes) {
  // The packets that bring the most flits for their time on the wire.
  double flits_per_byte = 0;
  for (const int bytes :
       {format.read_request_bytes, format.write_response_bytes, format.response_bytes(OpKind::kLoad, 1),
        format.request_bytes(OpKind::kStore, 1), format.flit_bytes + 1, longest_packet_bytes}) {
    flits_per_byte = std::max(flits_per_byte, format.flits(bytes) / std::max(1.0, wire_cost(bytes)));
  }
  const auto flits_in = [&](Cycle slots) {
    return static_cast<std::uint64_t>(
        std::ceil(flits_per_byte * static_cast<double>(slots) * timing.slot_bytes));
  };
  // A pause does not wait to be merged.
  const Cycle reaction = timing.slot.ceil(round_trip - control_interval);
  const std::uint64_t headroom =
      config.headroom_flits ? *config.headroom_flits : flits_in(reaction) + longest_flits;
  const std::uint64_t in_frame = frame_capacity == Framer::kOnePacket ? 0 : flits_in(1) + longest_flits;
  if (const std::uint64_t too_few = std::max(headroom, in_frame); buffer_flits <= too_few) {
    throw InputError("link.buffer_flits: with pause flow control, this link needs more than " +
                     std::to_string(too_few) + " flits, for what arrives before a pause takes effect");
  }
  pause_flits = buffer_flits - static_cast<std::uint32_t>(headroom);
  resume_flits = pause_flits - std::min(pause_flits, std::max(1U, std::min(pause_flits / 2, longest_flits)));
}

double LinkProfile::wire_cost(int packet_bytes) const {
  if (frame_capacity == Framer::kOnePacket)
    return static_cast<double>(slots_for(packet_bytes)) * timing.slot_bytes;
  return static_cast<double>(packet_bytes) * timing.slot_bytes / frame_capacity;
}

}  // namespace flitwise
