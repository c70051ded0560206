#include "models/protocol/frame_bytes.h"

#include <algorithm>

namespace flitwise {
namespace {

constexpr unsigned kFrameType = 1;
constexpr unsigned kControlType = 2;

// Repeats the number if `count` exceeds its 8 bytes.
void append(Bytes& bytes, std::uint64_t number, unsigned count) {
  for (unsigned i = 0; i < count; ++i) bytes.push_back(static_cast<std::uint8_t>(number >> (8 * (i % 8))));
}

unsigned flags_of(const Packet& packet) {
  return (packet.is_response() ? 1U : 0U) | (packet.flags.posted ? 2U : 0U) |
         (packet.flags.has_data ? 4U : 0U);
}

void append_packet(Bytes& bytes, const Packet& packet) {
  if (packet.flags.is_bundle || packet.flags.holds_packets) {
    const Fifo<Packet>& inner = packet.flags.is_bundle ? packet.bundle.members : packet.cell.packets;
    return inner.for_each([&](const Packet& member) { append_packet(bytes, member); });
  }
  append(bytes, packet.vc, 1);
  append(bytes, packet.dst, 2);
  append(bytes, packet.src, 2);
  append(bytes, static_cast<unsigned>(packet.kind), 1);
  append(bytes, flags_of(packet), 1);
  append(bytes, packet.bytes, 2);
  append(bytes, packet.tag, 4);
  append(bytes, packet.serial, 4);
  append(bytes, packet.address, 8);
  if (packet.is_response() ? is_write(packet.kind) : is_read(packet.kind)) return;
  if (packet.flags.has_bytes) {
    for (const std::byte each : packet.payload()) bytes.push_back(std::to_integer<std::uint8_t>(each));
    return;
  }
  append(bytes, packet.flags.has_data ? packet.operands.value : 0, packet.bytes);
  if (packet.kind == OpKind::kAtomicCas && !packet.is_response())
    append(bytes, packet.operands.compare, packet.bytes);
}

}  // namespace

Bytes encode_frame(const Frame& frame, std::size_t least_bytes) {
  Bytes bytes;
  append(bytes, kFrameType, 1);
  append(bytes, frame.body.slots, 2);
  append(bytes, frame.sequence, 3);
  bool poisoned = false;
  for (const Packet* packet = frame.body.packets; packet != nullptr; packet = packet->next) {
    append_packet(bytes, *packet);
    poisoned = poisoned || packet->flags.poisoned;
  }
  bytes.resize(std::max(bytes.size() + 1, least_bytes));
  bytes.back() = poisoned ? 1 : 0;
  return bytes;
}

Bytes encode_controls(Control ack, std::span<const Control> by_channel, bool pauses,
                      std::size_t least_bytes) {
  unsigned paused = 0;
  for (const Control control : by_channel) paused |= pauses && control.freed() != 0 ? 1U << control.vc() : 0;
  Bytes bytes;
  append(bytes, kControlType, 1);
  append(bytes, paused, 1);
  append(bytes, ack.expected(), 3);
  append(bytes, ack.nacks(), 1);
  for (const Control control : by_channel) append(bytes, pauses ? 0 : control.freed(), 2);
  bytes.resize(std::max(bytes.size(), least_bytes));
  return bytes;
}

}  // namespace flitwise
