#include "models/fabric/topology_config.h"

#include <algorithm>

namespace flitwise {

int TopologyConfig::tiers() const {
  switch (kind) {
    case TopologyKind::kFatTree:
      return levels;
    case TopologyKind::kBladeMesh:
      return 2;
    case TopologyKind::kDragonfly:
    case TopologyKind::kNodeTree:
      return 3;
    case TopologyKind::kTorus:
    case TopologyKind::kNdFullMesh:
      return std::ranges::max(dimension_tiers);
    case TopologyKind::kPcieTree:
      return 1 + (gpus > gpus_per_leaf ? 1 : 0) + (gpus > gpus_per_leaf * switches_per_parent ? 1 : 0);
    case TopologyKind::kCustom:
      return links.empty() ? 1 : std::ranges::max(links, {}, &Wiring::tier).tier;
    default:
      return 1;
  }
}

bool TopologyConfig::has_switches() const {
  if (kind != TopologyKind::kCustom)
    return has_planes() || kind == TopologyKind::kDragonfly || kind == TopologyKind::kPcieTree;
  return std::ranges::any_of(links,
                             [](const Wiring& each) { return !each.from.are_gpus || !each.to.are_gpus; });
}

bool TopologyConfig::has_gpu_links(int tier) const {
  if (kind == TopologyKind::kCustom) {
    return std::ranges::any_of(links, [&](const Wiring& each) {
      return each.tier == tier && (each.from.are_gpus || each.to.are_gpus);
    });
  }
  return tier == 1 || has_dimensions() ||
         (tier == 2 && (kind == TopologyKind::kNodeTree || kind == TopologyKind::kBladeMesh));
}

bool TopologyConfig::forwards() const {
  if (kind == TopologyKind::kCustom) return gpus_forward;
  // A ring of three is a full mesh.
  if (has_dimensions()) return dimensions.size() > 1 || (kind == TopologyKind::kTorus && dimensions[0] > 3);
  return kind == TopologyKind::kHybridCubeMesh;
}

}  // namespace flitwise
