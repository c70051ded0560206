#include "testbench/results/derived.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "models/fabric/bisection.h"
#include "models/fabric/route_plan.h"
#include "models/fabric/tier_profile.h"
#include "models/fabric/topology.h"
#include "testbench/results/costs.h"
#include "testbench/results/line_rate.h"

namespace flitwise {
namespace {

struct Need {
  std::string_view setting;
  std::string_view figure;
};
constexpr std::array<Need, 3> kNeeds{{{"link.buffer_flits", "line_rate_buffer_flits"},
                                      {"link.replay_frames", "line_rate_replay_frames"},
                                      {"transaction.tags", "line_rate_tags"}}};

std::size_t most_ports(const Topology& topology, ChipId first, ChipId end) {
  std::size_t most = 0;
  for (ChipId chip = first; chip < end; ++chip) most = std::max(most, topology.ports(chip).size());
  return most;
}

double store_efficiency(const SystemConfig& config, const LinkProfile& link, int payload) {
  const int bytes = config.packet.request_bytes(OpKind::kStore, payload);
  const int packed = std::max(1, config.packet.pack_bytes / bytes);
  return packed * payload / link.wire_cost(packed * bytes);
}

void add_tier(std::vector<DerivedFigure>& figures, const SystemConfig& config, int tier,
              const PortProfile& profile, const LineRate& line) {
  const auto add = [&](std::string_view key, double value, const char* unit, std::string meaning) {
    figures.push_back({config.topology.prefix_of(tier) + std::string(key), value, unit, std::move(meaning)});
  };
  const LinkProfile& link = profile.link;
  const WireTiming& wire = link.timing;
  const double rate = config.tiers.at(tier).phy.gbyte_per_s();
  const bool is_remote = config.topology.has_nics() && tier >= config.topology.node_tiers();
  const auto efficiency = [&](int payload) {
    return store_efficiency(config, link, is_remote ? config.nic.packet_bytes : payload);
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
  add("line_rate_replay_frames", line.replay_frames, "frames",
      "the link.replay_frames that sustains the line rate in the longest writes, with their responses");
  add("watts", link_watts(config.tiers.at(tier)), "W", "of a link, both ways");
  add("replay_timeout_ns", to_ns(link.replay_timeout), "ns", "replay timer");
  if (profile.phy.has_fec) add("uncorrectable_share", profile.phy.bad_share, "", "of codewords");
}

// For the most GB/s of stores that the links can carry, over the longest route of an idle fabric.
double line_rate_tags(const SystemConfig& config, const Topology& topology,
                      const std::vector<PortProfile>& tiers, unsigned cables) {
  const int payload = config.gpu.compute_packet_bytes;
  const double efficiency = store_efficiency(config, tiers[topology.ports(0).front().tier].link, payload);
  const auto tags = [&](double gbyte_per_s, int bytes, Time round_trip) {
    return std::ceil(gbyte_per_s * to_ns(round_trip) / bytes);
  };
  const Time round_trip = idle_round_trip(config, tiers, cables);
  if (!config.topology.has_nics())
    return tags(topology.gbyte_per_s_per_gpu() * efficiency, payload, round_trip);
  // A node's own links, and then its NIC's.
  SystemConfig node = config;
  node.topology.gpus = config.topology.node_size();
  node.topology.memory_nodes = 0;
  node.topology.gpus_per_node.reset();
  if (node.topology.kind == TopologyKind::kNodeTree) node.topology.kind = TopologyKind::kMultiPlane;
  const Topology alone(node);
  const std::vector<PortProfile> own(tiers.begin(), tiers.begin() + node.topology.tiers());
  return tags(alone.gbyte_per_s_per_gpu() * efficiency, payload,
              idle_round_trip(node, own, plan_routes(alone, node).most_cables())) +
         tags(topology.usable_gbyte_per_s(topology.ports(0).back()), config.nic.packet_bytes, round_trip);
}

// The least that a switch with links to other switches has of those, over its links towards the GPUs.
double uplink_share(const SystemConfig& config, const Topology& topology) {
  std::vector<unsigned> height(topology.chips(), UINT_MAX);
  std::vector<ChipId> found(topology.gpus());
  std::iota(found.begin(), found.end(), 0);
  std::fill_n(height.begin(), found.size(), 0);
  double least = 1;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const ChipId chip = found[next];
    double down = 0;
    double up = 0;
    for (const Topology::Peer& peer : topology.ports(chip)) {
      if (height[peer.chip] == UINT_MAX) height[found.emplace_back(peer.chip)] = height[chip] + 1;
      (height[peer.chip] < height[chip] ? down : up) += config.tiers.at(peer.tier).phy.gbyte_per_s();
    }
    if (topology.is_switch(chip) && down != 0 && up != 0) least = std::min(least, up / down);
  }
  return least;
}

void add_costs(std::vector<DerivedFigure>& figures, const SwitchSram& sram, double watts) {
  figures.insert(figures.end(),
                 {{"switch_sram_bytes", sram.total(), "B", "all buffers of one switch, which are:"},
                  {"switch_receive_bytes", sram.receive, "B", "receive buffers"},
                  {"switch_core_bytes", sram.core, "B", "the core's buffers and the output queues"},
                  {"switch_replay_bytes", sram.replay, "B", "replay buffers"},
                  {"switch_cell_bytes", sram.cells, "B", "ingress and reassembly buffers of cell edges"},
                  {"switch_reduction_bytes", sram.reduction, "B",
                   "the reduction table, a packet's payload for each entry"},
                  {"link_watts", watts, "W", "of all links, both ways"}});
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
  const std::size_t radix = most_ports(topology, topology.gpus(), topology.gpus() + topology.switches());
  SpanTable spans;
  const std::vector<PortProfile> tiers = tier_profiles(config, spans);
  std::vector<DerivedFigure> figures{
      {"switches", static_cast<double>(topology.switches()), "", ""},
      {"radix", static_cast<double>(radix), "ports", "wired, of the largest switch"},

      {"links_per_gpu", static_cast<double>(links_per_gpu(config)), "", ""},
      {"gbyte_per_s_per_gpu", topology.gbyte_per_s_per_gpu(), "GB/s", "summed link rate, one way"},
      {"bisection_gbyte_per_s", bisection_gbyte_per_s(topology), "GB/s",
       "from the lower half of the GPUs to the upper"},
      {"most_cables", static_cast<double>(plan.most_cables()), "", "on a route between two GPUs"},
      {"mean_cables", plan.routes.mean_cables, "", "on the shortest route, over all pairs of GPUs"},
      {"virtual_channels", static_cast<double>(vcs), "", "of each link"},
      {"uplink_share", uplink_share(config, topology), "",
       "of a switch's links towards the GPUs, that its others can carry; the least"},
      {"line_rate_tags", line_rate_tags(config, topology, tiers, plan.most_cables()), "packets",
       "the transaction.tags that sustains the line rate in stores, over the longest route"}};
  add_costs(figures, switch_sram(config, topology, tiers, plan), link_watts(config, topology));
  for (int tier = 0; tier < config.topology.link_kinds(); ++tier)
    add_tier(figures, config, tier, tiers[tier], line_rate(config, topology, tiers, tier));
  return figures;
}

std::optional<double> derived_need(const std::vector<DerivedFigure>& figures, std::string_view setting) {
  const bool is_of_tier = setting.starts_with("tier") || setting.starts_with("nic.");
  const std::string_view tier = is_of_tier ? setting.substr(0, setting.find('.') + 1) : "";
  const auto need = std::ranges::find(kNeeds, setting.substr(tier.size()), &Need::setting);
  std::optional<double> most;
  for (const DerivedFigure& figure : figures) {
    if (need != kNeeds.end() && figure.key.starts_with(tier) && figure.key.ends_with(need->figure))
      most = std::max(most.value_or(0), figure.value);
  }
  return most;
}

std::vector<std::string> shortfalls(const SystemConfig& config, const std::vector<DerivedFigure>& figures) {
  std::vector<std::string> lines;
  const auto compare = [&](const std::string& setting, const char* what, double has, double pool = 0) {
    if (const double needs = derived_need(figures, setting).value_or(0); has + pool < needs)
      lines.push_back(fmt::format("the {} fall short of the line rate: {} is {}, and it needs {}", what,
                                  setting, has, needs));
  };
  for (int tier = 0; tier < config.topology.link_kinds(); ++tier) {
    const LinkConfig& link = config.tiers.at(tier).link;
    const std::string prefix = config.topology.tiers() > 1 ? config.topology.prefix_of(tier) : "";
    compare(prefix + "link.buffer_flits", "buffers", link.buffer_flits, link.shared_flits);
    if (link.replay_frames) compare(prefix + "link.replay_frames", "replay buffers", *link.replay_frames);
  }
  if (!config.posted_stores) compare("transaction.tags", "tags", config.transaction.tags);
  if (const double share = std::ranges::find(figures, "uplink_share", &DerivedFigure::key)->value;
      share < 0.999)
    lines.push_back(
        fmt::format("the uplinks fall short of the line rate: those of a switch carry {:.3g}% of what can "
                    "come from its GPUs",
                    100 * share));
  return lines;
}

}  // namespace flitwise
