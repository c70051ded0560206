#include "models/fabric/topology_config.h"

#include <algorithm>

namespace flitwise {

int TopologyConfig::node_size() const {
  constexpr int kUsualServer = 8;
  return has_nodes() ? std::min(endpoints(), gpus_per_node.value_or(kUsualServer)) : endpoints();
}

NetworkConfig TopologyConfig::node_network() const {
  if (kind != TopologyKind::kNodeTree) return network;
  return {nics ? network.rails : 1, gpus_per_leaf, spines, links_per_spine};
}

int TopologyConfig::node_tiers() const {
  if (has_dimensions()) return std::ranges::max(dimension_tiers);
  switch (kind) {
    case TopologyKind::kFatTree:
      return levels;
    case TopologyKind::kBladeMesh:
      return 2;
    case TopologyKind::kDragonfly:
      return 3;
    case TopologyKind::kPcieTree:
      return 1 + (node_size() > gpus_per_leaf ? 1 : 0) +
             (node_size() > gpus_per_leaf * switches_per_parent ? 1 : 0);
    case TopologyKind::kCustom:
      return links.empty() ? 1 : std::ranges::max(links, {}, &Wiring::tier).tier;
    default:
      return 1;
  }
}

std::string TopologyConfig::prefix_of(int link_kind) const {
  return link_kind == nic_link() ? "nic." : "tier" + std::to_string(link_kind + 1) + ".";
}

bool TopologyConfig::has_gpu_links(int tier) const {
  if (tier > node_tiers()) return tier == node_tiers() + 1 && has_nodes() && !has_nics();
  if (kind == TopologyKind::kCustom) {
    return std::ranges::any_of(links, [&](const Wiring& each) {
      return each.tier == tier && (each.from.are_gpus || each.to.are_gpus);
    });
  }
  return tier == 1 || has_dimensions() || (tier == 2 && kind == TopologyKind::kBladeMesh);
}

bool TopologyConfig::has_switches_of(int tier) const {
  if (tier > node_tiers()) return tier <= tiers();
  if (kind == TopologyKind::kCustom) {
    const auto touches_gpus = [&](const Wiring::Chips& chips) {
      const auto covers = [&](const Wiring::Chips& range) {
        return !range.are_gpus && range.first <= chips.first && chips.last <= range.last;
      };
      return std::ranges::any_of(links, [&](const Wiring& each) {
        return (each.from.are_gpus && covers(each.to)) || (each.to.are_gpus && covers(each.from));
      });
    };
    return std::ranges::any_of(links, [&](const Wiring& each) {
      if (each.tier != tier || (each.from.are_gpus && each.to.are_gpus)) return false;
      return each.from.are_gpus || each.to.are_gpus || !touches_gpus(each.from) || !touches_gpus(each.to);
    });
  }
  if (kind == TopologyKind::kBladeMesh) return tier == 2;
  return kind == TopologyKind::kDragonfly ? tier == 1 : is_tree();
}

bool TopologyConfig::has_node_switches() const {
  for (int tier = 1; tier <= node_tiers(); ++tier) {
    if (has_switches_of(tier)) return true;
  }
  return false;
}

bool TopologyConfig::forwards() const {
  if (kind == TopologyKind::kCustom) return gpus_forward;
  if (!has_dimensions()) return kind == TopologyKind::kHybridCubeMesh;
  // A ring of three, like a line of two, is a full mesh.
  const int most_meshed = kind == TopologyKind::kTorus ? 3 : 2;
  return dimensions.size() > 1 || (kind != TopologyKind::kNdFullMesh && dimensions[0] > most_meshed);
}

}  // namespace flitwise
