#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace flitwise {

inline constexpr int kMaxNodeTiers = 3;
inline constexpr int kMaxTiers = kMaxNodeTiers + 2;  // the network between nodes has two
inline constexpr int kMaxLinkKinds = kMaxTiers + 1;  // the tiers, and then the link from a GPU to its NIC
inline constexpr int kMaxDimensions = 6;
inline constexpr int kMaxCables = 1 << 20;

enum class TopologyKind : std::uint8_t {
  kMultiPlane,
  kFatTree,
  kFullMesh,
  kHybridCubeMesh,
  kBladeMesh,
  kTorus,
  kDragonfly,
  kNdFullMesh,
  kPcieTree,
  kNodeTree,
  kCustom,
  kMesh
};

// An entry of a custom wiring: cables from each chip of one range to each chip of the other.
struct Wiring {
  struct Chips {
    bool are_gpus = true;
    int first = 0;
    int last = 0;
    bool operator==(const Chips&) const = default;
  };

  Chips from;
  Chips to;
  int cables = 1;
  int tier = 1;
  bool operator==(const Wiring&) const = default;
};

// The two levels of switches that join nodes.
struct NetworkConfig {
  int rails = 8;  // a GPU's rail is its place in its node, modulo this; each rail has leaves of its own
  int nics_per_leaf = 32;
  int spines = 32;
  int links_per_spine = 1;
};

// Tiers count from 1 here, as they do for a user. A list has one number for all, or one for each.
struct TopologyConfig {
  TopologyKind kind = TopologyKind::kMultiPlane;
  int gpus = 72;
  int memory_nodes = 0;                 // wired like GPUs, and numbered after them
  int planes = 1;                       // each is one switch, or one whole fat tree
  std::vector<int> links_per_plane{1};  // from each GPU
  int gpus_per_leaf = 32;               // the last leaf of a tree may have fewer

  int levels = 2;           // of a fat tree's switches
  int spines = 32;          // in each plane, or with three levels in each pod
  int links_per_spine = 1;  // from each leaf
  int leaves_per_pod = 32;
  int cores_per_spine = 32;  // the n-th spines of all pods share them
  int links_per_core = 1;    // from each of its spines

  std::optional<int> gpus_per_node;  // auto: 8 in a node_tree, and otherwise no nodes
  bool nics = false;                 // node_tree; other nodes always have them
  NetworkConfig network;
  int gpus_per_blade = 4;
  std::vector<int> dimensions{3, 4, 6};  // GPU numbers run along the first one first
  std::vector<int> dimension_tiers{1};
  std::vector<int> links_per_peer{1};  // by dimension
  int leaves_per_group = 4;            // dragonfly
  int links_per_group = 1;             // dragonfly: from each group to each other
  int switches_per_parent = 4;         // PCIe tree

  std::vector<Wiring> links;  // custom
  bool gpus_forward = false;  // custom

  static int item(const std::vector<int>& list, std::size_t index) {
    return list.at(list.size() == 1 ? 0 : index);
  }
  int links_in(int plane) const { return item(links_per_plane, plane); }
  bool has_planes() const {
    return kind == TopologyKind::kMultiPlane || kind == TopologyKind::kFatTree ||
           kind == TopologyKind::kBladeMesh || kind == TopologyKind::kNodeTree;
  }
  bool has_spines() const { return kind == TopologyKind::kFatTree || kind == TopologyKind::kNodeTree; }
  bool has_dimensions() const {
    return kind == TopologyKind::kTorus || kind == TopologyKind::kMesh || kind == TopologyKind::kNdFullMesh;
  }
  // Whether its routes only climb and then descend.
  bool is_tree() const {
    return kind == TopologyKind::kMultiPlane || kind == TopologyKind::kFatTree ||
           kind == TopologyKind::kPcieTree || kind == TopologyKind::kNodeTree;
  }

  // The GPUs, and then the memory nodes.
  int endpoints() const { return gpus + memory_nodes; }
  bool has_nodes() const { return gpus_per_node || kind == TopologyKind::kNodeTree; }
  bool has_nics() const { return kind == TopologyKind::kNodeTree ? nics : has_nodes(); }
  // The endpoints of a whole node, or of a fabric without nodes.
  int node_size() const;
  // A node_tree has keys of its own for it.
  NetworkConfig node_network() const;

  int node_tiers() const;
  int tiers() const { return node_tiers() + (has_nodes() ? 2 : 0); }
  // Kinds of link count from 0.
  int link_kinds() const { return tiers() + (has_nics() ? 1 : 0); }
  int nic_link() const { return tiers(); }
  // What the keys of a kind of link begin with, such as "tier2." or "nic.".
  std::string prefix_of(int link_kind) const;
  bool has_gpu_links(int tier) const;
  // Those whose links towards the GPUs are of this tier.
  bool has_switches_of(int tier) const;
  bool has_node_switches() const;

  // Whether the shortest routes may lead through GPUs.
  bool forwards() const;
  // Whether longer ones may.
  bool may_forward() const {
    return forwards() || kind == TopologyKind::kBladeMesh ||
           (kind != TopologyKind::kCustom && !has_node_switches());
  }
};

}  // namespace flitwise
