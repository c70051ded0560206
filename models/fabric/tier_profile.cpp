#include "models/fabric/tier_profile.h"

#include <algorithm>
#include <cmath>
#include "models/switch/core_sizes.h"

namespace flitwise {

PortProfile port_profile(const SystemConfig& config, int link_kind, const PortConfig& port,
                         SpanTable& spans) {
  const double slowest_ghz = std::min(
      config.gpu.clock_ghz, std::ranges::min(config.switches, {}, &SwitchConfig::clock_ghz).clock_ghz);
  return port_profile(port, config.packet, config.longest_packet_bytes(link_kind),
                      Clock::from_ghz(slowest_ghz).period(), spans);
}

std::vector<PortProfile> tier_profiles(const SystemConfig& config, SpanTable& spans) {
  std::vector<PortProfile> profiles;
  profiles.reserve(config.topology.link_kinds());
  for (int kind = 0; kind < config.topology.link_kinds(); ++kind)
    profiles.push_back(port_profile(config, kind, config.port_of(kind), spans));
  return profiles;
}

Time idle_round_trip(const SystemConfig& config, const std::vector<PortProfile>& tiers, unsigned cables) {
  Time per_cable = 0;
  for (int kind = 0; const auto& [phy, link] : tiers) {
    // A packet may span many fixed frames.
    const double slots = link.wire_cost(config.longest_packet_bytes(kind++)) / link.timing.slot_bytes;
    per_cable = std::max(per_cable, link.round_trip + (2 * link.timing.slot.edge(std::llround(slots))));
  }
  double at_target = 0;
  for (const int endpoint : {0, config.topology.endpoints() - 1}) {
    const GpuConfig gpu = config.endpoint(endpoint);
    at_target = std::max(at_target, (2 * gpu.on_die_ns) + gpu.memory_latency_ns + gpu.atomic_ns +
                                        (config.longest_line_bytes() / gpu.memory_gbyte_per_s));
  }
  double per_hop =
      config.topology.forwards() || config.non_minimal != NonMinimal::kNone ? config.gpu.forward_ns : 0;
  for (const SwitchConfig& each : config.switches) per_hop = std::max(per_hop, idle_delay_ns(each));
  double at_an_end =
      config.topology.has_nics() ? config.nic.delay_ns + (1e3 / config.nic.messages_per_us) : 0;
  if (config.has_io_die)
    at_an_end += config.io_die.latency_ns + (config.longest_line_bytes() / config.io_die.gbyte_per_s);
  return (cables * per_cable) + from_ns((2 * (cables - 1) * per_hop) + (4 * at_an_end) + at_target);
}

}  // namespace flitwise
