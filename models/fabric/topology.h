#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/ids.h"
#include "models/fabric/system_config.h"
#include "models/routing/layer_rule.h"

namespace flitwise {

// The wiring of a fabric, and what its routes may do. The GPUs come first, with any memory nodes among
// them as the last; switches follow, and then the NICs.
class Topology {
 public:
  // Where a port leads.
  struct Peer {
    ChipId chip;
    Port port;
    std::uint8_t tier;       // or another kind of link
    std::uint8_t dimension;  // of a torus or a mesh; routes take the lower ones first
  };

  // Throws an InputError for a wiring that cannot be built.
  explicit Topology(const SystemConfig& system);

  ChipId gpus() const { return gpus_; }
  ChipId chips() const { return static_cast<ChipId>(peers_.size()); }
  ChipId switches() const { return chips() - gpus_ - nics_; }
  bool is_gpu(ChipId chip) const { return chip < gpus_; }
  bool is_switch(ChipId chip) const { return chip >= gpus_ && !is_nic(chip); }
  bool is_nic(ChipId chip) const { return chip >= chips() - nics_; }
  bool is_memory_node(ChipId chip) const { return is_gpu(chip) && chip >= gpus_ - memory_nodes_; }
  // Of a switch: that of its links towards the GPUs, from 0.
  unsigned tier_of(ChipId chip) const { return tiers_[chip]; }
  // A fabric without nodes is one.
  unsigned node_of(ChipId gpu) const { return gpu / node_size_; }
  // Whether it is a NIC, or a switch between nodes.
  bool is_in_network(ChipId chip) const { return chip >= first_in_network_; }
  const std::vector<Peer>& ports(ChipId chip) const { return peers_[chip]; }
  // Such as gpu3, memory0, switch0 or nic3.
  std::string name(ChipId chip) const;
  // Throws an InputError that lists the names.
  ChipId chip_named(std::string_view name) const;

  // Of a link, one way.
  double gbyte_per_s(const Peer& peer) const { return gbyte_per_s_[peer.tier]; }
  // What a GPU can send by a port: through a NIC, no more than that passes on.
  double usable_gbyte_per_s(const Peer& peer) const;
  // The sum of those: the mean, where GPUs differ.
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
  // A route between nodes goes from its source straight into the network, and from there to its destination.
  bool keeps_to_its_node(ChipId from, ChipId to, ChipId dst) const {
    if (nodes_.empty()) return true;
    if (is_in_network(from)) return is_in_network(to) || to == dst;
    return is_in_network(to) == (nodes_[from] != nodes_[dst]);
  }
  // The switches of other nodes are on no route to a GPU.
  bool may_pass(ChipId chip, ChipId dst) const {
    return nodes_.empty() || is_gpu(chip) || is_in_network(chip) || nodes_[chip] == nodes_[dst];
  }
  // A shortest route of a dragonfly also leaves a group only for the group of its destination.
  bool may_hop(ChipId from, ChipId to, ChipId dst) const {
    return keeps_to_its_node(from, to, dst) && (groups_.empty() || is_in_network(from) || is_in_network(to) ||
                                                groups_[to] == groups_[from] || groups_[to] == groups_[dst]);
  }
  // Chips are ordered by their distance from the nearest GPU, and then by number.
  LayerRule::Side side(ChipId chip, Port port) const {
    const Peer& peer = peers_[chip][port];
    const bool leads_up = std::pair(levels_[peer.chip], peer.chip) > std::pair(levels_[chip], chip);
    if (groups_.empty() || is_in_network(chip) || is_in_network(peer.chip)) return {peer.dimension, leads_up};
    return {peer.dimension, leads_up, groups_[peer.chip] != groups_[chip], true};
  }

 private:
  ChipId add_switches(std::int64_t count);
  void connect(ChipId a, ChipId b, int cables, int tier, int dimension = 0);
  void measure_levels();

  // wiring.cpp
  void wire(const TopologyConfig& config);
  void add_planes(const TopologyConfig& config, int tier);
  void add_fat_tree(const TopologyConfig& config, int plane);
  void add_meshes(ChipId first, ChipId end, ChipId size, int cables, int tier);
  void add_hybrid_cube_mesh();
  void add_dimensions(const TopologyConfig& config);
  void add_dragonfly(const TopologyConfig& config);
  void add_pcie_tree(const TopologyConfig& config);
  void add_listed(const Wiring& wiring);
  void repeat_node(ChipId gpus);
  void add_network(const TopologyConfig& config);

  ChipId gpus_;
  ChipId memory_nodes_ = 0;
  ChipId nics_ = 0;
  ChipId node_size_;
  ChipId first_in_network_ = ~ChipId{0};
  bool gpus_forward_;
  bool is_symmetric_;
  bool uses_unequal_paths_;
  int cables_ = 0;
  std::array<double, kMaxLinkKinds> gbyte_per_s_{};
  std::vector<std::vector<Peer>> peers_;
  std::vector<unsigned> levels_;
  std::vector<unsigned> tiers_;
  // By chip, but for those of the network.
  std::vector<unsigned> groups_;  // in a dragonfly
  std::vector<unsigned> nodes_;   // where there are nodes
};

}  // namespace flitwise
