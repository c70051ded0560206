#include "models/fabric/tier_profile.h"

#include <algorithm>
#include <cmath>
#include "models/switch/core_sizes.h"

namespace flitwise {

PortProfile port_profile(const SystemConfig& config, const PortConfig& tier, SpanTable& spans) {
  const Time slowest_cycle =
      Clock::from_ghz(std::min(config.gpu.clock_ghz, config.switches.clock_ghz)).period();
  return port_profile(tier, config.packet, config.longest_packet_bytes(), slowest_cycle, spans);
}

std::vector<PortProfile> tier_profiles(const SystemConfig& config, SpanTable& spans) {
  std::vector<PortProfile> profiles;
  profiles.reserve(config.topology.tiers());
  for (int index = 0; index < config.topology.tiers(); ++index) {
    profiles.push_back(port_profile(config, config.port_of(index), spans));
  }
  return profiles;
}

Time idle_round_trip(const SystemConfig& config, const std::vector<PortProfile>& tiers, unsigned cables) {
  Time per_cable = 0;
  for (const PortProfile& tier : tiers) {
    // A packet may span many fixed frames.
    const double slots = tier.link.wire_cost(config.longest_packet_bytes()) / tier.link.timing.slot_bytes;
    per_cable =
        std::max(per_cable, tier.link.round_trip + (2 * tier.link.timing.slot.edge(std::llround(slots))));
  }
  const GpuConfig& gpu = config.gpu;
  const double at_target = (2 * gpu.on_die_ns) + gpu.memory_latency_ns + gpu.atomic_ns +
                           (gpu.line_bytes() / gpu.memory_gbyte_per_s);
  const double in_switch = idle_delay_ns(config.switches);
  const double per_hop = std::max(in_switch, config.topology.forwards() ? gpu.forward_ns : 0);
  return (cables * per_cable) + from_ns((2 * (cables - 1) * per_hop) + at_target);
}

}  // namespace flitwise
