#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "models/base/ids.h"
#include "models/fabric/system_config.h"
#include "models/routing/layer_rule.h"

namespace flitwise {

// The wiring of a fabric, and what its routes may do. Chips 0 to gpus-1 are the GPUs; switches follow.
class Topology {
 public:
  // Where a port leads.
  struct Peer {
    ChipId chip;
    Port port;
    std::uint8_t tier;
    std::uint8_t dimension;  // of a torus, or 1 outside a node; routes take the lower ones first
  };

  // Throws an InputError for a wiring that cannot be built.
  explicit Topology(const SystemConfig& system);

  ChipId gpus() const { return gpus_; }
  ChipId chips() const { return static_cast<ChipId>(peers_.size()); }
  ChipId switches() const { return chips() - gpus_; }
  bool is_gpu(ChipId chip) const { return chip < gpus_; }
  const std::vector<Peer>& ports(ChipId chip) const { return peers_[chip]; }
  // Such as gpu3 or switch0.
  std::string name(ChipId chip) const;

  // Of a link, one way.
  double gbyte_per_s(const Peer& peer) const { return gbyte_per_s_[peer.tier]; }
  // A GPU's summed link rate, one way: the mean, where GPUs differ.
  double gbyte_per_s_per_gpu() const;

  bool gpus_forward() const { return gpus_forward_; }
  bool forwards(ChipId chip) const { return gpus_forward_ || !is_gpu(chip); }

  // 0 or 1 for each chip, so that every cable joins a 0 to a 1. Empty if that cannot be.
  std::vector<std::uint8_t> sides() const;
  // Whether every GPU can reach itself by turning round in a switch.
  bool loops_back() const;
  // Whether a GPU is an end of routes only, on the same switches by the same links as the GPU before it.
  // Routes to the two then differ in their last cable alone.
  bool is_like_previous(ChipId gpu) const;
  // Whether all of a chip's ports to one destination are alike, by construction.
  bool is_symmetric() const { return is_symmetric_; }
  // Whether a source uses every port from which the destination can be reached, however far it is.
  bool uses_unequal_paths() const { return uses_unequal_paths_; }
  // A route of a dragonfly leaves a group only for the group of its destination.
  bool may_hop(ChipId from, ChipId to, ChipId dst) const {
    return groups_.empty() || groups_[to] == groups_[from] || groups_[to] == groups_[dst];
  }
  // Chips are ordered by their distance from the nearest GPU, and then by number.
  LayerRule::Side side(ChipId chip, Port port) const {
    const Peer& peer = peers_[chip][port];
    return {peer.dimension, std::pair(levels_[peer.chip], peer.chip) > std::pair(levels_[chip], chip)};
  }

 private:
  ChipId add_switches(std::int64_t count);
  void connect(ChipId a, ChipId b, int cables, int tier, int dimension = 0);
  void measure_levels();

  // wiring.cpp
  void wire(const TopologyConfig& config);
  void add_planes(const TopologyConfig& config, int tier);
  void add_fat_tree(const TopologyConfig& config, int plane);
  void add_node_tree(const TopologyConfig& config);
  void add_meshes(ChipId first, ChipId end, ChipId size, int cables, int tier);
  void add_hybrid_cube_mesh();
  void add_dimensions(const TopologyConfig& config);
  void add_dragonfly(const TopologyConfig& config);
  void add_pcie_tree(const TopologyConfig& config);
  void add_listed(const Wiring& wiring);

  ChipId gpus_;
  bool gpus_forward_;
  bool is_symmetric_;
  bool uses_unequal_paths_;
  int cables_ = 0;
  std::array<double, kMaxTiers> gbyte_per_s_{};
  std::vector<std::vector<Peer>> peers_;
  std::vector<unsigned> levels_;
  std::vector<unsigned> groups_;  // by chip, in a dragonfly
};

}  // namespace flitwise
