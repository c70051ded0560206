#include "testbench/config/topology_conflicts.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <tuple>

#include "models/base/check.h"
#include "models/fabric/cell_profile.h"
#include "models/fabric/route_plan.h"
#include "testbench/config/settings.h"

namespace flitwise {
namespace {

// What set-up takes grows with these products.
constexpr std::uint64_t kMostCrosspoints = std::uint64_t{1} << 30;
constexpr std::uint64_t kMostRouteEntries = std::uint64_t{1} << 30;
constexpr std::uint64_t kMostRouteSteps = std::uint64_t{1} << 32;

void require_tractable(const Topology& topology, unsigned vcs) {
  std::uint64_t crosspoints = 0;
  std::uint64_t ports = 0;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    const std::uint64_t radix = topology.ports(chip).size();
    ports += radix;
    if (topology.is_switch(chip)) crosspoints += radix * radix * vcs;
  }
  const std::uint64_t gpus = topology.gpus();
  for (const auto& [what, count, most] :
       {std::tuple("radix x radix x virtual channels, over all switches,", crosspoints, kMostCrosspoints),
        std::tuple("GPUs x chips", gpus * topology.chips(), kMostRouteEntries),
        std::tuple("GPUs x cables", gpus * ports / 2, kMostRouteSteps)}) {
    if (count > most)
      throw InputError(
          fmt::format("the fabric is too large: {} is {}; allowed: at most {}", what, count, most));
  }
}

Conflict too_many_ports(std::string_view chip, std::int64_t ports, std::string_view formula,
                        std::vector<std::string_view> keys) {
  return {fmt::format("{} would have {} ports ({}); allowed: at most {}", chip, ports, formula, kMaxRadix),
          std::move(keys)};
}

// For a message about the GPUs that the kind of topology joins.
std::string size_text(const TopologyConfig& topology) {
  if (topology.node_size() != topology.endpoints())
    return fmt::format("topology.gpus_per_node is {}", topology.node_size());
  return topology.memory_nodes == 0
             ? fmt::format("topology.gpus is {}", topology.gpus)
             : fmt::format("topology.gpus and topology.memory_nodes are {}", topology.endpoints());
}

std::optional<Conflict> in_nodes(const TopologyConfig& topology) {
  const std::vector<std::string_view> keys{"topology.gpus", "topology.gpus_per_node",
                                           "topology.memory_nodes"};
  if (topology.endpoints() > kMaxGpus)
    return Conflict{fmt::format("there may be at most {} GPUs and memory nodes in all", kMaxGpus), keys};
  const bool may_be_short =
      topology.kind == TopologyKind::kMultiPlane || topology.kind == TopologyKind::kNodeTree;
  if (may_be_short || topology.endpoints() % topology.node_size() == 0) return std::nullopt;
  return Conflict{fmt::format("nodes of this kind must be whole, but {} endpoints are not a multiple of "
                              "topology.gpus_per_node, {}",
                              topology.endpoints(), topology.node_size()),
                  keys};
}

std::optional<Conflict> in_planes(const TopologyConfig& topology) {
  if (const auto listed = std::ssize(topology.links_per_plane); listed != 1 && listed != topology.planes) {
    return Conflict{fmt::format("topology.links_per_plane lists {} numbers, but topology.planes is {}; "
                                "give one number, or one for each plane",
                                listed, topology.planes),
                    {"topology.links_per_plane", "topology.planes"}};
  }
  std::int64_t gpu_ports = 0;
  for (int plane = 0; plane < topology.planes; ++plane) gpu_ports += topology.links_in(plane);
  if (gpu_ports > kMaxRadix) {
    return too_many_ports("a GPU", gpu_ports, "planes x links_per_plane",
                          {"topology.links_per_plane", "topology.planes"});
  }

  // Building nodes shows whether their chips have too many ports.
  if (topology.has_nodes()) return std::nullopt;
  const std::int64_t links = std::ranges::max(topology.links_per_plane);
  std::int64_t cables = topology.endpoints() * gpu_ports;
  if (topology.kind == TopologyKind::kFatTree) {
    const std::int64_t leaves = ceil_div(topology.endpoints(), topology.gpus_per_leaf);
    const std::int64_t uplinks = std::int64_t{topology.spines} * topology.links_per_spine;
    if (const auto ports = topology.gpus_per_leaf * links + uplinks; ports > kMaxRadix) {
      return too_many_ports("a leaf", ports, "gpus_per_leaf x links_per_plane + spines x links_per_spine",
                            {"topology.gpus_per_leaf", "topology.spines", "topology.links_per_spine",
                             "topology.links_per_plane", "topology.kind"});
    }
    if (const auto ports = leaves * topology.links_per_spine; topology.levels == 2 && ports > kMaxRadix) {
      return too_many_ports(
          "a spine", ports, "leaves x links_per_spine",
          {"topology.gpus", "topology.gpus_per_leaf", "topology.links_per_spine", "topology.kind"});
    }
    cables += topology.planes * leaves * uplinks;
  } else if (const auto ports = topology.endpoints() * links; ports > kMaxRadix) {
    return too_many_ports("a switch", ports, "gpus x links_per_plane",
                          {"topology.gpus", "topology.links_per_plane", "topology.kind"});
  }
  if (cables > kMaxCables) {
    return Conflict{fmt::format("the fabric would have {} cables; allowed: at most {}", cables, kMaxCables),
                    {"topology.gpus", "topology.planes", "topology.links_per_plane", "topology.spines",
                     "topology.links_per_spine", "topology.gpus_per_leaf", "topology.kind"}};
  }
  return std::nullopt;
}

std::optional<Conflict> in_dimensions(const TopologyConfig& topology) {
  const std::size_t dimensions = topology.has_dimensions() ? topology.dimensions.size() : 1;
  if (dimensions > kMaxDimensions) {
    return Conflict{fmt::format("there are {} dimensions; allowed: at most {}", dimensions, kMaxDimensions),
                    {"topology.dimensions"}};
  }
  for (const auto& [key, listed] : {std::pair("topology.links_per_peer", topology.links_per_peer.size()),
                                    std::pair("topology.dimension_tiers", topology.dimension_tiers.size())}) {
    if (listed == 1 || listed == dimensions) continue;
    return Conflict{
        fmt::format("{} lists {} numbers; give one number{}", key, listed,
                    dimensions == 1 ? "" : fmt::format(", or one for each of the {} dimensions", dimensions)),
        {key, "topology.dimensions", "topology.kind"}};
  }
  if (!topology.has_dimensions()) return std::nullopt;
  std::int64_t gpus = 1;
  for (const int size : topology.dimensions) gpus *= size;
  if (gpus == topology.node_size()) return std::nullopt;
  return Conflict{fmt::format("topology.dimensions make {} GPUs, but {}", gpus, size_text(topology)),
                  {"topology.dimensions", "topology.gpus", "topology.gpus_per_node", "topology.memory_nodes",
                   "topology.kind"}};
}

std::optional<Conflict> in_shape(const TopologyConfig& topology) {
  if (std::optional<Conflict> conflict = in_nodes(topology)) return conflict;
  const int size = topology.node_size();
  if (topology.kind == TopologyKind::kHybridCubeMesh && size != 8) {
    return Conflict{fmt::format("a hybrid_cube_mesh has 8 GPUs, but {}", size_text(topology)),
                    {"topology.gpus", "topology.gpus_per_node", "topology.memory_nodes", "topology.kind"}};
  }
  if (const int group = topology.gpus_per_leaf * topology.leaves_per_group;
      topology.kind == TopologyKind::kDragonfly && (size % group != 0 || size == group)) {
    return Conflict{fmt::format("a dragonfly needs two or more whole groups of {} GPUs (gpus_per_leaf x "
                                "leaves_per_group), but {}",
                                group, size_text(topology)),
                    {"topology.gpus", "topology.gpus_per_node", "topology.memory_nodes",
                     "topology.gpus_per_leaf", "topology.leaves_per_group", "topology.kind"}};
  }
  if (topology.kind == TopologyKind::kCustom && topology.links.empty())
    return Conflict{"a custom topology needs topology.links", {"topology.kind"}};
  if (topology.has_dimensions() || topology.kind == TopologyKind::kCustom) {
    std::bitset<kMaxTiers> used;
    for (const Wiring& wiring : topology.links) used.set(wiring.tier - 1);
    if (topology.has_dimensions()) {
      for (const int tier : topology.dimension_tiers) used.set(tier - 1);
    }
    if (static_cast<int>(used.count()) != topology.node_tiers()) {
      return Conflict{
          fmt::format("there are links of tier{}, so each lower tier needs links too", topology.node_tiers()),
          {topology.has_dimensions() ? "topology.dimension_tiers" : "topology.links"}};
    }
  }
  if (std::optional<Conflict> conflict = in_dimensions(topology)) return conflict;
  return topology.has_planes() ? in_planes(topology) : std::nullopt;
}

// All egresses grant at one rate, which would hold back a faster GPU and flood a slower one.
void require_equal_egresses(const SystemConfig& config, const Topology& topology) {
  const auto rate_of = [&](ChipId gpu) {
    double rate = 0;
    for (const Topology::Peer& peer : topology.ports(gpu)) {
      const double link = topology.gbyte_per_s(peer);
      rate = config.has_cells_in_gpus() ? rate + link : std::max(rate, link);
    }
    return rate;
  };
  for (ChipId gpu = 1; gpu < topology.gpus(); ++gpu) {
    if (std::abs((rate_of(gpu) / rate_of(0)) - 1) < 1e-9) continue;
    throw InputError(fmt::format(
        "routing.spread = cell_spray needs GPUs of one link rate, but gpu0 has {:g} GB/s and gpu{} has {:g}",
        rate_of(0), gpu, rate_of(gpu)));
  }
}

std::optional<Conflict> in_channels(const SystemConfig& config, const Topology& topology, int vcs,
                                    int layers) {
  if (vcs % (2 * config.routing.classes) != 0) {
    return Conflict{fmt::format("{} virtual channels cannot be divided into pairs for {} traffic classes; "
                                "use a multiple of {}, or auto",
                                vcs, config.routing.classes, 2 * config.routing.classes),
                    {"routing.virtual_channels", "link.classes"}};
  }
  try {
    require_cell_support(config, topology, vcs, layers);
    if (config.has_cells()) require_equal_egresses(config, topology);
  } catch (const InputError& error) {
    return Conflict{error.what(),
                    {"routing.spread", "cells.edge", "routing.virtual_channels", "link.classes",
                     "topology.kind", "routing.non_minimal", "topology.nics", "topology.gpus_per_node"}};
  }
  if (config.routing.channel_by == ChannelBy::kStream && vcs == 2 * layers * config.routing.classes) {
    return Conflict{
        fmt::format("the routes need all {} virtual channels against deadlock or for link.classes, so "
                    "routing.channel_by has no choice; that takes {}",
                    vcs, 2 * vcs),
        {"routing.channel_by", "routing.virtual_channels"}};
  }
  for (int tier = 0; tier < config.topology.link_kinds(); ++tier) {
    if (const auto listed = std::ssize(config.tiers.at(tier).link.vc_weights); listed != 1 && listed != vcs) {
      return Conflict{fmt::format("link.vc_weights lists {} numbers, but routing.virtual_channels is {}; "
                                  "give one number, or one for each channel",
                                  listed, vcs),
                      {"link.vc_weights", "routing.virtual_channels"},
                      tier};
    }
  }
  return std::nullopt;
}

// What only building the wiring and its routes can show.
std::optional<Conflict> in_routes(const SystemConfig& config, std::optional<RoutePlan>& plan) {
  const TopologyKind kind = config.topology.kind;
  std::vector<std::string_view> keys{"topology.links"};
  for (const Setting& setting : all_settings()) {
    if ((setting.key.starts_with("topology.") || setting.key.starts_with("network.")) &&
        setting.applies(config, 0))
      keys.push_back(setting.key);
  }
  if (kind != TopologyKind::kCustom) keys.erase(keys.begin());
  try {
    const Topology topology(config);
    require_tractable(topology, config.routing.channels());
    // Routes that only climb and then descend need one layer, and building them for a large tree takes time.
    if (kind == TopologyKind::kMultiPlane || kind == TopologyKind::kFatTree ||
        kind == TopologyKind::kNodeTree)
      return in_channels(config, topology, config.routing.channels(), 1);
    if (config.routing.classes > 1) keys.insert(keys.begin(), "link.classes");
    if (config.routing.virtual_channels) keys.insert(keys.begin(), "routing.virtual_channels");
    if (config.non_minimal != NonMinimal::kNone) keys.insert(keys.begin(), "routing.non_minimal");
    plan = plan_routes(topology, config);
    require_tractable(topology, plan->vcs);
    return in_channels(config, topology, static_cast<int>(plan->vcs), static_cast<int>(plan->all_layers()));
  } catch (const InputError& error) {
    return Conflict{error.what(), std::move(keys)};
  }
}

}  // namespace

std::optional<Conflict> find_topology_conflict(const SystemConfig& config, std::optional<RoutePlan>& plan) {
  if (std::optional<Conflict> conflict = in_shape(config.topology)) return conflict;
  return in_routes(config, plan);
}

}  // namespace flitwise
