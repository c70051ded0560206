#include "models/protocol/frame_bytes.h"

#include <algorithm>

namespace flitwise {
namespace {

// Repeats the number if `count` exceeds its 8 bytes.
void append(Bytes& bytes, std::uint64_t number, unsigned count) {
  for (unsigned i = 0; i < count; ++i) bytes.push_back(static_cast<std::uint8_t>(number >> (8 * (i % 8))));
}

unsigned flags_of(const Packet& packet) {
  return (packet.is_response() ? 1U : 0U) | (packet.flags.posted ? 2U : 0U) |
         (packet.flags.has_data ? 4U : 0U) | (packet.flags.poisoned ? 8U : 0U);
}

void append_packet(Bytes& bytes, const Packet& packet) {
  if (packet.flags.is_bundle || packet.flags.holds_packets) {
    const Fifo<Packet>& inner = packet.flags.is_bundle ? packet.bundle.members : packet.cell.packets;
    return inner.for_each([&](const Packet& member) { append_packet(bytes, member); });
  }
  append(bytes, static_cast<unsigned>(packet.kind), 1);
  append(bytes, flags_of(packet), 1);
  append(bytes, packet.vc, 1);
  append(bytes, packet.src, 2);
  append(bytes, packet.dst, 2);
  append(bytes, packet.bytes, 2);
  append(bytes, packet.tag, 4);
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
  unsigned packets = 0;
  for (const Packet* packet = frame.body.packets; packet != nullptr; packet = packet->next) ++packets;
  Bytes bytes;
  append(bytes, frame.sequence, 3);
  append(bytes, packets, 2);
  for (const Packet* packet = frame.body.packets; packet != nullptr; packet = packet->next) {
    append_packet(bytes, *packet);
  }
  bytes.resize(std::max(bytes.size(), least_bytes));
  return bytes;
}

}  // namespace flitwise
