#pragma once

#include "models/fabric/tier_profile.h"
#include "models/fabric/topology.h"

namespace flitwise {

// What a stream of the longest writes needs, and gets, on the links of one tier. Each figure is that of the
// worst chip at the end of such a link.
struct LineRate {
  double credit_round_trip_ns = 0;  // the mean, with the opposite wire idle
  double buffer_flits = 0;          // that sustain the line rate, in both directions at once
  double replay_frames = 0;         // likewise
  double switch_share = 1;          // of the line rate, from one input to one output
};

LineRate line_rate(const SystemConfig& config, const Topology& topology,
                   const std::vector<PortProfile>& tiers, unsigned tier);

// Of each of a chip's ports.
std::vector<const LinkProfile*> link_profiles(const Topology& topology, const std::vector<PortProfile>& tiers,
                                              ChipId chip);

}  // namespace flitwise
