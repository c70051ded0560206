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
  const PhyProfile phy(port.phy, slot_bytes_of(port.link), from_ns(port.link.cable_m * port.link.ns_per_m),
                       from_ns(port.link.medium_ns));
  return {phy, LinkProfile(port.link, phy.timing, format, longest_packet_bytes, slowest_cycle, spans)};
}

}  // namespace flitwise
