#include "testbench/config/conflicts.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "testbench/config/topology_conflicts.h"

namespace flitwise {
namespace {

constexpr double kShortestSlotNs = 0.001;

std::optional<Conflict> in_tier(const SystemConfig& config, int tier) {
  const auto& [phy, link] = config.tiers.at(tier);
  const bool fixed = link.framing == Framing::kFixed;
  if (fixed && link.frame_bytes <= link.frame_overhead_bytes) {
    return Conflict{fmt::format("link.frame_bytes is {}, and must exceed link.frame_overhead_bytes, {}",
                                link.frame_bytes, link.frame_overhead_bytes),
                    {"link.frame_bytes", "link.frame_overhead_bytes", "link.framing"},
                    tier};
  }
  if (const int slot = fixed ? link.frame_bytes : link.slot_bytes;
      slot / phy.gbyte_per_s() < kShortestSlotNs) {
    return Conflict{fmt::format("a slot of {} B at {} GB/s lasts under 1 ps; it needs at least {} B", slot,
                                phy.gbyte_per_s(), std::ceil(phy.gbyte_per_s() * kShortestSlotNs)),
                    {fixed ? "link.frame_bytes" : "link.slot_bytes", "phy.lane_gbit_per_s", "phy.lanes"},
                    tier};
  }
  if (const int flits = config.longest_flits(tier); link.buffer_flits < flits) {
    return Conflict{
        fmt::format("a buffer of {} flits cannot hold the longest packet, {} B in flits of {} B; "
                    "link.buffer_flits must be at least {}",
                    link.buffer_flits, config.longest_packet_bytes(tier), config.packet.flit_bytes, flits),
        {"link.buffer_flits", "gpu.copy_packet_bytes", "gpu.compute_packet_bytes", "packet.pack_bytes",
         "packet.flit_bytes", "packet.payload_unit_bytes", "packet.write_header_bytes",
         "packet.read_header_bytes", "packet.read_request_bytes", "packet.write_response_bytes",
         "cells.header_bytes", "nic.packet_bytes"},
        tier};
  }
  if (link.headroom_flits.value_or(0) >= link.buffer_flits) {
    return Conflict{fmt::format("link.headroom_flits is {}, and must be less than link.buffer_flits, {}",
                                *link.headroom_flits, link.buffer_flits),
                    {"link.headroom_flits", "link.buffer_flits"},
                    tier};
  }
  if (const int most = (1 << (link.sequence_bits - 1)) - 1; link.replay_frames.value_or(1) > most) {
    return Conflict{fmt::format("with link.sequence_bits = {}, link.replay_frames may be 1 to {}, or auto",
                                link.sequence_bits, most),
                    {"link.replay_frames", "link.sequence_bits"},
                    tier};
  }
  return std::nullopt;
}

std::optional<Conflict> in_switch(const SystemConfig& config, int tier) {
  const SwitchConfig& own = config.switches.at(tier);
  const int longest = config.longest_flits(tier);
  for (const auto& [key, flits] :
       {std::pair{"switch.row_flits", own.row_flits}, std::pair{"switch.column_flits", own.column_flits},
        std::pair{"switch.reserve_flits", own.reserve_flits}}) {
    if (flits.value_or(longest) >= longest) continue;
    return Conflict{fmt::format("{} is {}, and must hold the longest packet, {} flits", key, *flits, longest),
                    {key},
                    tier};
  }
  if (tier > 0 && own.reduction_entries != 0 && tier < config.topology.node_tiers() &&
      !config.reduces_in_every_tier()) {
    return Conflict{
        "either the switches of tier1 alone have a reduction unit, or those of every tier of a node",
        {"switch.reduction_entries"},
        tier};
  }
  return std::nullopt;
}

std::optional<Conflict> in_io_die(const SystemConfig& config) {
  const int longest = config.packet.flits(config.packet.longest_bytes(config.longest_line_bytes()));
  if (config.io_die.buffer_flits.value_or(longest) >= longest) return std::nullopt;
  return Conflict{fmt::format("io_die.buffer_flits is {}, and must hold the longest packet, {} flits",
                              *config.io_die.buffer_flits, longest),
                  {"io_die.buffer_flits"}};
}

}  // namespace

std::optional<Conflict> find_conflict(const SystemConfig& config, std::optional<RoutePlan>& plan) {
  std::optional<Conflict> conflict = find_topology_conflict(config, plan);
  for (int kind = 0; !conflict && kind < config.topology.link_kinds(); ++kind)
    conflict = in_tier(config, kind);
  for (int tier = 0; !conflict && tier < config.topology.tiers(); ++tier) {
    if (config.topology.has_switches_of(tier + 1)) conflict = in_switch(config, tier);
  }
  return conflict ? conflict : in_io_die(config);
}

}  // namespace flitwise
