#include "testbench/results/derived.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/fabric/bisection.h"
#include "models/fabric/route_plan.h"
#include "models/fabric/tier_profile.h"
#include "models/fabric/topology.h"
#include "models/switch/core_sizes.h"
#include "testbench/results/line_rate.h"

namespace flitwise {
namespace {

std::size_t most_ports(const Topology& topology, ChipId first, ChipId end) {
  std::size_t most = 0;
  for (ChipId chip = first; chip < end; ++chip) most = std::max(most, topology.ports(chip).size());
  return most;
}

void add_tier(std::vector<DerivedFigure>& figures, const SystemConfig& config, int tier,
              const PortProfile& profile, const LineRate& line) {
  const auto add = [&](std::string_view key, double value, const char* unit, std::string meaning) {
    figures.push_back({fmt::format("tier{}.{}", tier + 1, key), value, unit, std::move(meaning)});
  };
  const LinkProfile& link = profile.link;
  const WireTiming& wire = link.timing;
  const double rate = config.tiers.at(tier).phy.gbyte_per_s();
  const auto efficiency = [&](int payload) {
    const int bytes = config.packet.request_bytes(OpKind::kStore, payload);
    const int packed = std::max(1, config.packet.pack_bytes / bytes);
    return packed * payload / link.wire_cost(packed * bytes);
  };
  add("gbyte_per_s", rate, "GB/s", "of a link, one way");
  add("store_efficiency", efficiency(config.gpu.compute_packet_bytes), "",
      "payload share of a link full of stores");
  add("put_efficiency", efficiency(config.gpu.copy_packet_bytes), "", "payload share of a link full of puts");
  add("latency_ns", to_ns(wire.mean_latency()), "ns",
      "SerDes, FEC, cable and medium, one way; a mean over the places in a codeword");

  add("credit_round_trip_ns", line.credit_round_trip_ns, "ns", "of the longest write, through an idle chip");
  add("line_rate_buffer_flits", line.buffer_flits, "flits",
      "the link.buffer_flits that sustains the line rate both ways");
  add("switch_share", line.switch_share, "",
      "of the line rate that a switch port carries in the longest writes");
  if (link.pauses)
    add("headroom_flits", link.buffer_flits - link.pause_flits, "flits", "still free when a pause is sent");
  add("replay_frames", link.replay_frames, "frames", "replay buffer");
  add("replay_timeout_ns", to_ns(link.replay_timeout), "ns", "replay timer");
  if (profile.phy.has_fec) add("uncorrectable_share", profile.phy.bad_share, "", "of codewords");
}

// Of the switch that has the most.
double sram_bytes(const SystemConfig& config, const Topology& topology, const std::vector<PortProfile>& tiers,
                  unsigned vcs) {
  std::uint64_t most = 0;
  for (ChipId chip = topology.gpus(); chip < topology.chips(); ++chip) {
    std::uint64_t flits = core_sram_flits(config.switches, link_profiles(topology, tiers, chip), vcs);
    for (const Topology::Peer& peer : topology.ports(chip)) {
      const LinkConfig& link = config.tiers.at(peer.tier).link;
      flits += (std::uint64_t{vcs} * link.buffer_flits) + link.shared_flits;
    }
    most = std::max(most, flits);
  }
  return static_cast<double>(most) * config.packet.flit_bytes;
}

}  // namespace

int links_per_gpu(const SystemConfig& config) {
  const Topology topology(config);
  return static_cast<int>(most_ports(topology, 0, topology.gpus()));
}

double gbyte_per_s_per_gpu(const SystemConfig& config) { return Topology(config).gbyte_per_s_per_gpu(); }

std::vector<DerivedFigure> derived_figures(const SystemConfig& config) {
  const Topology topology(config);
  const RoutePlan plan = plan_routes(topology, config);
  const unsigned vcs = plan.vcs + (config.has_cells() ? 1 : 0);
  const std::size_t radix = most_ports(topology, topology.gpus(), topology.chips());
  SpanTable spans;
  const std::vector<PortProfile> tiers = tier_profiles(config, spans);
  std::vector<DerivedFigure> figures{
      {"switches", static_cast<double>(topology.switches()), "", ""},
      {"radix", static_cast<double>(radix), "ports", "wired, of the largest switch"},
      {"switch_sram_bytes", sram_bytes(config, topology, tiers, vcs), "B",
       "receive, core and output buffers of one switch"},
      {"links_per_gpu", static_cast<double>(links_per_gpu(config)), "", ""},
      {"gbyte_per_s_per_gpu", topology.gbyte_per_s_per_gpu(), "GB/s", "summed link rate, one way"},
      {"bisection_gbyte_per_s", bisection_gbyte_per_s(topology), "GB/s",
       "from the lower half of the GPUs to the upper"},
      {"most_cables", static_cast<double>(plan.routes.most_cables), "", "on a route between two GPUs"},
      {"mean_cables", plan.routes.mean_cables, "", "on the shortest route, over all pairs of GPUs"},
      {"virtual_channels", static_cast<double>(vcs), "", "of each link"}};
  for (int tier = 0; tier < config.topology.tiers(); ++tier)
    add_tier(figures, config, tier, tiers[tier], line_rate(config, topology, tiers, tier));
  return figures;
}

}  // namespace flitwise
