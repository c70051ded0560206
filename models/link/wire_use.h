#pragma once

#include "models/link/link_profile.h"
#include "models/protocol/packet.h"

namespace flitwise {

// What a port has put on its wire. Packets count at their first transmission.
struct WireUse {
  [[gnu::always_inline]] void count(const Packet& packet, const LinkProfile& profile) {
    ++packets;
    flits += packet.flits;
    bytes += packet.wire_bytes;
    if (!packet.flags.is_bundle && !packet.flags.is_cell) return count_payload(packet, profile);
    if (!packet.flags.is_bundle && !packet.flags.holds_packets) return;
    const Fifo<Packet>& members = packet.flags.is_bundle ? packet.bundle.members : packet.cell.packets;
    members.for_each([&](const Packet& member) { count_payload(member, profile); });
  }

  std::uint64_t packets = 0;
  std::uint64_t flits = 0;
  std::uint64_t bytes = 0;
  // Of those bytes. A cell has the payload of the packets that end in it.
  std::uint64_t payload_bytes = 0;
  std::uint64_t padded_payload_bytes = 0;
  Time controls = 0;
  Time replays = 0;

 private:
  [[gnu::always_inline]] void count_payload(const Packet& packet, const LinkProfile& profile) {
    const unsigned payload = packet.leg_bytes();
    payload_bytes += payload;
    padded_payload_bytes += profile.payload_unit.edge(profile.payload_unit.ceil(payload));
  }
};

}  // namespace flitwise
