// The cables of each kind of topology, and of the network between nodes. A chip's ports are numbered in the
// order in which they are laid.
#include <algorithm>
#include <utility>

#include "models/base/check.h"
#include "models/base/time.h"
#include "models/fabric/topology.h"

namespace flitwise {

void Topology::wire(const TopologyConfig& config) {
  switch (config.kind) {
    case TopologyKind::kMultiPlane:
    case TopologyKind::kNodeTree:
      add_planes(config, 0);
      break;
    case TopologyKind::kFatTree:
      for (int plane = 0; plane < config.planes; ++plane) add_fat_tree(config, plane);
      break;
    case TopologyKind::kFullMesh:
      add_meshes(0, gpus_, gpus_, config.links_per_peer.front(), 0);
      break;
    case TopologyKind::kHybridCubeMesh:
      add_hybrid_cube_mesh();
      break;
    case TopologyKind::kBladeMesh:
      add_meshes(0, gpus_, config.gpus_per_blade, config.links_per_peer.front(), 0);
      add_planes(config, 1);
      break;
    case TopologyKind::kTorus:
    case TopologyKind::kMesh:
    case TopologyKind::kNdFullMesh:
      add_dimensions(config);
      break;
    case TopologyKind::kDragonfly:
      add_dragonfly(config);
      break;
    case TopologyKind::kPcieTree:
      add_pcie_tree(config);
      break;
    case TopologyKind::kCustom:
      for (const Wiring& wiring : config.links) add_listed(wiring);
      break;
  }
}

void Topology::add_planes(const TopologyConfig& config, int tier) {
  for (int plane = 0; plane < config.planes; ++plane) {
    const ChipId hub = add_switches(1);
    for (ChipId gpu = 0; gpu < gpus_; ++gpu) connect(gpu, hub, config.links_in(plane), tier);
  }
}

void Topology::add_fat_tree(const TopologyConfig& config, int plane) {
  const int leaves = ceil_div(config.node_size(), config.gpus_per_leaf);
  const int leaves_per_pod = config.levels == 3 ? config.leaves_per_pod : leaves;
  const int spines = ceil_div(leaves, leaves_per_pod) * config.spines;
  const ChipId first_leaf = add_switches(leaves);
  for (ChipId gpu = 0; gpu < gpus_; ++gpu) {
    connect(gpu, first_leaf + (gpu / config.gpus_per_leaf), config.links_in(plane), 0);
  }
  if (leaves == 1) return;
  const ChipId first_spine = add_switches(spines);
  for (int leaf = 0; leaf < leaves; ++leaf) {
    const ChipId pod = first_spine + (leaf / leaves_per_pod * config.spines);
    for (int spine = 0; spine < config.spines; ++spine)
      connect(first_leaf + leaf, pod + spine, config.links_per_spine, 1);
  }
  if (config.levels != 3) return;
  const ChipId first_core = add_switches(std::int64_t{config.spines} * config.cores_per_spine);
  for (int spine = 0; spine < spines; ++spine) {
    const ChipId cores = first_core + (spine % config.spines * config.cores_per_spine);
    for (int core = 0; core < config.cores_per_spine; ++core)
      connect(first_spine + spine, cores + core, config.links_per_core, 2);
  }
}

// Each `size` chips in a row become a full mesh.
void Topology::add_meshes(ChipId first, ChipId end, ChipId size, int cables, int tier) {
  for (ChipId a = first; a < end; ++a) {
    for (ChipId b = a + 1; b < end && (b - first) % size != 0; ++b) connect(a, b, cables, tier);
  }
}

// Two full meshes of four, joined as the faces of a cube. The edges of one ring through all eight are double.
void Topology::add_hybrid_cube_mesh() {
  constexpr ChipId kFace = 4;
  constexpr std::array<ChipId, 8> kRing{0, 3, 2, 1, 5, 6, 7, 4};
  add_meshes(0, gpus_, kFace, 1, 0);
  for (ChipId gpu = 0; gpu < kFace; ++gpu) connect(gpu, gpu + kFace, 1, 0);
  for (std::size_t i = 0; i < kRing.size(); ++i) connect(kRing.at(i), kRing.at((i + 1) % kRing.size()), 1, 0);
}

void Topology::add_dimensions(const TopologyConfig& config) {
  ChipId stride = 1;
  for (int dimension = 0; const ChipId size : config.dimensions) {
    const int cables = TopologyConfig::item(config.links_per_peer, dimension);
    const int tier = TopologyConfig::item(config.dimension_tiers, dimension) - 1;
    for (ChipId gpu = 0; gpu < gpus_; ++gpu) {
      const ChipId place = gpu / stride % size;
      const ChipId origin = gpu - (place * stride);
      if (config.kind != TopologyKind::kNdFullMesh) {
        if (config.kind == TopologyKind::kTorus || place + 1 < size)
          connect(gpu, origin + ((place + 1) % size * stride), cables, tier, dimension);
        continue;
      }
      for (ChipId other = place + 1; other < size; ++other)
        connect(gpu, origin + (other * stride), cables, tier);
    }
    stride *= size;
    ++dimension;
  }
}

void Topology::add_dragonfly(const TopologyConfig& config) {
  const ChipId size = config.leaves_per_group;
  const ChipId first = add_switches(gpus_ / config.gpus_per_leaf);
  const ChipId groups = switches() / size;
  for (ChipId gpu = 0; gpu < gpus_; ++gpu) {
    connect(gpu, first + (gpu / config.gpus_per_leaf), 1, 0);
    groups_.push_back(gpu / config.gpus_per_leaf / size);
  }
  for (ChipId leaf = 0; leaf < switches(); ++leaf) groups_.push_back(leaf / size);
  add_meshes(first, chips(), size, config.links_per_peer.front(), 1);

  // A group deals its global links over its switches in turn.
  std::vector<ChipId> dealt(groups);
  const auto next_in = [&](ChipId group) { return first + (group * size) + (dealt[group]++ % size); };
  for (ChipId a = 0; a < groups; ++a) {
    for (ChipId b = a + 1; b < groups; ++b) {
      for (int link = 0; link < config.links_per_group; ++link) connect(next_in(a), next_in(b), 1, 2);
    }
  }
}

void Topology::add_pcie_tree(const TopologyConfig& config) {
  ChipId first = 0;
  ChipId fanout = config.gpus_per_leaf;
  for (int tier = 0; chips() - first > 1; tier = std::min(tier + 1, kMaxNodeTiers - 1)) {
    const ChipId parents = add_switches(ceil_div(chips() - first, fanout));
    for (ChipId child = first; child < parents; ++child)
      connect(child, parents + ((child - first) / fanout), 1, tier);
    first = parents;
    fanout = config.switches_per_parent;
  }
}

void Topology::add_listed(const Wiring& wiring) {
  const auto base_of = [&](const Wiring::Chips& range) -> ChipId {
    const auto last = static_cast<ChipId>(range.last);
    if (range.are_gpus && last >= gpus_) {
      throw InputError("there is no gpu" + std::to_string(last) + ", as the links join " +
                       std::to_string(gpus_) + " GPUs; see topology.gpus");
    }
    if (!range.are_gpus && last >= switches()) add_switches(last + 1 - switches());
    return range.are_gpus ? 0 : gpus_;
  };
  const ChipId from = base_of(wiring.from);
  const ChipId to = base_of(wiring.to);
  for (int a = wiring.from.first; a <= wiring.from.last; ++a) {
    // A range that is joined to itself becomes a full mesh.
    for (int b = wiring.from == wiring.to ? a + 1 : wiring.to.first; b <= wiring.to.last; ++b)
      connect(from + a, to + b, wiring.cables, wiring.tier - 1);
  }
}

// What is wired so far becomes the first node. Each of its switches is followed by its likes in the others.
// The last node may lack its last GPUs, which have the last ports of their switches.
void Topology::repeat_node(ChipId gpus) {
  const ChipId nodes = ceil_div(gpus, node_size_);
  if (std::int64_t{cables_} * nodes > kMaxCables)
    throw InputError("the fabric would have more than " + std::to_string(kMaxCables) + " cables");
  cables_ *= static_cast<int>(nodes);
  const std::vector<std::vector<Peer>> first = std::exchange(peers_, {});
  const std::vector<unsigned> groups = std::exchange(groups_, {});
  gpus_ = gpus;
  peers_.resize(gpus + ((first.size() - node_size_) * nodes));
  nodes_.resize(chips());
  if (!groups.empty()) groups_.resize(chips());
  for (ChipId node = 0; node < nodes; ++node) {
    const auto exists = [&](ChipId own) { return own >= node_size_ || (node * node_size_) + own < gpus; };
    const auto chip_of = [&](ChipId own) {
      return own < node_size_ ? (node * node_size_) + own : gpus + ((own - node_size_) * nodes) + node;
    };
    for (ChipId own = 0; own < first.size(); ++own) {
      if (!exists(own)) continue;
      nodes_[chip_of(own)] = node;
      if (!groups.empty()) groups_[chip_of(own)] = groups[own];
      for (const Peer& peer : first[own]) {
        if (exists(peer.chip))
          peers_[chip_of(own)].push_back({chip_of(peer.chip), peer.port, peer.tier, peer.dimension});
      }
    }
  }
}

void Topology::add_network(const TopologyConfig& config) {
  const NetworkConfig network = config.node_network();
  const int tier = config.node_tiers();
  const auto rail_of = [&](ChipId gpu) { return gpu % node_size_ % network.rails; };
  std::vector<int> on_rail(network.rails);
  for (ChipId gpu = 0; gpu < gpus_; ++gpu) ++on_rail[rail_of(gpu)];
  first_in_network_ = chips();
  std::vector<ChipId> first_leaves;
  for (int& count : on_rail)
    first_leaves.push_back(add_switches(ceil_div(std::exchange(count, 0), network.nics_per_leaf)));
  const ChipId first_spine = add_switches(chips() - first_in_network_ > 1 ? network.spines : 0);
  const ChipId first_nic = chips();
  if (config.has_nics()) peers_.resize(first_nic + (nics_ = gpus_));
  for (ChipId gpu = 0; gpu < gpus_; ++gpu) {
    if (config.has_nics()) connect(gpu, first_nic + gpu, 1, config.nic_link());
    const ChipId leaf = first_leaves[rail_of(gpu)] + (on_rail[rail_of(gpu)]++ / network.nics_per_leaf);
    connect(config.has_nics() ? first_nic + gpu : gpu, leaf, 1, tier);
  }
  for (ChipId leaf = first_in_network_; leaf < first_spine; ++leaf) {
    for (ChipId spine = first_spine; spine < first_nic; ++spine)
      connect(leaf, spine, network.links_per_spine, tier + 1);
  }
}

}  // namespace flitwise
