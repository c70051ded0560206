#pragma once

#include "models/link/link_profile.h"
#include "models/phy/phy_profile.h"

namespace flitwise {

// What follows from the settings of one kind of port.
struct PortProfile {
  PhyProfile phy;
  LinkProfile link;
};

// `slowest_cycle` is the longer clock period of the two chips.
inline PortProfile port_profile(const PortConfig& port, const PacketFormat& format, int longest_packet_bytes,
                                Time slowest_cycle, SpanTable& spans) {
  PhyProfile phy(port.phy, slot_bytes_of(port.link), from_ns(port.link.cable_m * port.link.ns_per_m),
                 from_ns(port.link.medium_ns));
  // The head of a frame is its overhead and its first flit.
  if (port.link.framing == Framing::kPacket)
    phy.timing.head_slots =
        ceil_div(port.link.frame_overhead_bytes + format.flit_bytes, port.link.slot_bytes);
  return {phy, LinkProfile(port.link, phy.timing, format, longest_packet_bytes, slowest_cycle, spans)};
}

}  // namespace flitwise
