#pragma once

#include "models/base/check.h"
#include "testbench/cosim/benches/placement.h"

namespace flitwise {

// MaxIterations of the allocator, wherever it is used.
inline constexpr unsigned kMostRtlIterations = 4;

inline unsigned rtl_iterations(const SwitchConfig& config) {
  if (config.allocator != "islip")
    throw InputError(fmt::format("the RTL is iSLIP, and switch.allocator is {}", config.allocator));
  if (static_cast<unsigned>(config.iterations) <= kMostRtlIterations) return config.iterations;
  throw InputError(
      fmt::format("the RTL takes 1 to {} iterations, not {}", kMostRtlIterations, config.iterations));
}

// The most packets that credits let into a switch's input: one for each flit of its buffers.
inline unsigned most_packets_at(const Placement& at, Port input) {
  const LinkProfile& link = at.fabric.tiers()[at.fabric.topology().ports(at.chip)[input].tier].link;
  return (at.fabric.link_vcs() * link.buffer_flits) + link.shared_flits;
}

}  // namespace flitwise
