#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace flitwise {

inline constexpr int kMaxTiers = 3;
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
  kCustom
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

// Tiers count from 1 here, as they do for a user. A list has one number for all, or one for each.
struct TopologyConfig {
  TopologyKind kind = TopologyKind::kMultiPlane;
  int gpus = 72;
  int planes = 1;                       // each is one switch, or one whole fat tree
  std::vector<int> links_per_plane{1};  // from each GPU
  int gpus_per_leaf = 32;               // the last leaf of a tree may have fewer

  int levels = 2;           // of a fat tree's switches
  int spines = 32;          // in each plane, or with three levels in each pod
  int links_per_spine = 1;  // from each leaf
  int leaves_per_pod = 32;
  int cores_per_spine = 32;  // the n-th spines of all pods share them
  int links_per_core = 1;    // from each of its spines

  int gpus_per_node = 8;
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
  bool has_dimensions() const { return kind == TopologyKind::kTorus || kind == TopologyKind::kNdFullMesh; }
  bool has_switches() const;
  bool has_gpu_links(int tier) const;
  int tiers() const;
  // Whether routes may lead through GPUs.
  bool forwards() const;
};

}  // namespace flitwise
