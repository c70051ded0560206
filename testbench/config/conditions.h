#pragma once

#include "testbench/config/settings.h"

// When the settings of the table have an effect.
namespace flitwise {

inline constexpr Condition kFatTree{"topology.kind = fat_tree", [](const SystemConfig& system, int) {
                                      return system.topology.kind == TopologyKind::kFatTree;
                                    }};
inline constexpr Condition kWithPlanes{
    "topology.kind = multi_plane, fat_tree, blade_mesh or node_tree",
    [](const SystemConfig& system, int) { return system.topology.has_planes(); }};
inline constexpr Condition kWithLeaves{
    "topology.kind = fat_tree, dragonfly, pcie_tree or node_tree", [](const SystemConfig& system, int) {
      return system.topology.has_spines() || system.topology.kind == TopologyKind::kDragonfly ||
             system.topology.kind == TopologyKind::kPcieTree;
    }};
inline constexpr Condition kWithSpines{
    "topology.kind = fat_tree or node_tree",
    [](const SystemConfig& system, int) { return system.topology.has_spines(); }};
inline constexpr Condition kNodeTree{"topology.kind = node_tree", [](const SystemConfig& system, int) {
                                       return system.topology.kind == TopologyKind::kNodeTree;
                                     }};
inline constexpr Condition kThreeLevels{
    "topology.kind = fat_tree and topology.levels = 3", [](const SystemConfig& system, int) {
      return system.topology.kind == TopologyKind::kFatTree && system.topology.levels == 3;
    }};
inline constexpr Condition kBladeMesh{"topology.kind = blade_mesh", [](const SystemConfig& system, int) {
                                        return system.topology.kind == TopologyKind::kBladeMesh;
                                      }};
inline constexpr Condition kWithDimensions{
    "topology.kind = torus, mesh or nd_full_mesh",
    [](const SystemConfig& system, int) { return system.topology.has_dimensions(); }};
inline constexpr Condition kWithPeers{
    "topology.kind = full_mesh, blade_mesh, torus, mesh, nd_full_mesh or dragonfly",
    [](const SystemConfig& system, int) {
      return system.topology.has_dimensions() || system.topology.kind == TopologyKind::kFullMesh ||
             system.topology.kind == TopologyKind::kBladeMesh ||
             system.topology.kind == TopologyKind::kDragonfly;
    }};
inline constexpr Condition kDragonfly{"topology.kind = dragonfly", [](const SystemConfig& system, int) {
                                        return system.topology.kind == TopologyKind::kDragonfly;
                                      }};
inline constexpr Condition kPcieTree{"topology.kind = pcie_tree", [](const SystemConfig& system, int) {
                                       return system.topology.kind == TopologyKind::kPcieTree;
                                     }};
inline constexpr Condition kCustom{"topology.kind = custom", [](const SystemConfig& system, int) {
                                     return system.topology.kind == TopologyKind::kCustom;
                                   }};

inline constexpr Condition kWithNics{
    "nodes that have NICs", [](const SystemConfig& system, int) { return system.topology.has_nics(); }};
inline constexpr Condition kRepeated{
    "topology.gpus_per_node; a node_tree has keys of topology for this", [](const SystemConfig& system, int) {
      return system.topology.has_nodes() && system.topology.kind != TopologyKind::kNodeTree;
    }};
inline constexpr Condition kWithMemoryNodes{
    "topology.memory_nodes above 0",
    [](const SystemConfig& system, int) { return system.topology.memory_nodes != 0; }};
inline constexpr Condition kWithIoDie{"gpu.io_die",
                                      [](const SystemConfig& system, int) { return system.has_io_die; }};

inline constexpr Condition kForwarding{
    "a topology in which GPUs forward, if only on a detour",
    [](const SystemConfig& system, int) { return system.gpus_may_forward(); }};
inline constexpr Condition kUnequalPaths{
    "topology.kind = blade_mesh, or custom without topology.gpus_forward",
    [](const SystemConfig& system, int) { return system.has_unequal_paths(); }};
inline constexpr Condition kWithLongerRoutes{
    "a topology that is neither a tree nor a blade_mesh", [](const SystemConfig& system, int) {
      return !system.topology.is_tree() && system.topology.kind != TopologyKind::kBladeMesh;
    }};
inline constexpr Condition kWithUgal{"routing.non_minimal = ugal", [](const SystemConfig& system, int) {
                                       return system.non_minimal == NonMinimal::kUgal;
                                     }};

inline constexpr Condition kWithFec{"phy.fec other than none", [](const SystemConfig& system, int tier) {
                                      return system.tiers.at(tier).phy.fec != Fec::kNone;
                                    }};
inline constexpr Condition kPacketFraming{"link.framing = packet", [](const SystemConfig& system, int tier) {
                                            return system.tiers.at(tier).link.framing == Framing::kPacket;
                                          }};
inline constexpr Condition kFixedFraming{"link.framing = fixed", [](const SystemConfig& system, int tier) {
                                           return system.tiers.at(tier).link.framing == Framing::kFixed;
                                         }};
inline constexpr Condition kWithCredits{
    "link.flow_control = credit", [](const SystemConfig& system, int tier) {
      return system.tiers.at(tier).link.flow_control == FlowControl::kCredit;
    }};
inline constexpr Condition kWithPause{"link.flow_control = pause", [](const SystemConfig& system, int tier) {
                                        return system.tiers.at(tier).link.flow_control == FlowControl::kPause;
                                      }};
inline constexpr Condition kWithRetry{"transaction.recovery = retry", [](const SystemConfig& system, int) {
                                        return system.transaction.recovery == Recovery::kRetry;
                                      }};

inline constexpr Condition kWithSwitches{
    "a topology that has switches, in that tier",
    [](const SystemConfig& system, int tier) { return system.topology.has_switches_of(tier + 1); }};
inline constexpr Condition kWithHops{
    "a topology that has switches, or in which GPUs forward", [](const SystemConfig& system, int tier) {
      return system.topology.has_switches_of(tier + 1) || (tier == 0 && system.gpus_may_forward());
    }};
inline constexpr Condition kWithAllocator{
    "switches whose switch.architecture is input_fifo or voq", [](const SystemConfig& system, int tier) {
      return system.topology.has_switches_of(tier + 1) && system.switches.at(tier).has_allocator();
    }};
inline constexpr Condition kBufferedCore{
    "switch.architecture = tiled or shared_buffer",
    [](const SystemConfig& system, int tier) { return !system.switches.at(tier).has_allocator(); }};
inline constexpr Condition kTiled{"switch.architecture = tiled", [](const SystemConfig& system, int tier) {
                                    return system.switches.at(tier).architecture == Architecture::kTiled;
                                  }};
inline constexpr Condition kSharedBuffer{
    "switch.architecture = shared_buffer", [](const SystemConfig& system, int tier) {
      return system.switches.at(tier).architecture == Architecture::kSharedBuffer;
    }};

inline constexpr Condition kWithCells{"routing.spread = cell_spray",
                                      [](const SystemConfig& system, int) { return system.has_cells(); }};
inline constexpr Condition kNoCellsInGpu{"GPUs that do not cut cells", [](const SystemConfig& system, int) {
                                           return !system.has_cells_in_gpus();
                                         }};
inline constexpr Condition kReducingTopology{
    "topology.kind = multi_plane, fat_tree, pcie_tree or node_tree, within a node",
    [](const SystemConfig& system, int tier) {
      return system.topology.is_tree() && tier < system.topology.node_tiers();
    }};
inline constexpr Condition kWithReduction{
    "switches whose switch.reduction_entries is above 0", [](const SystemConfig& system, int tier) {
      return system.can_reduce() && system.switches.at(tier).reduction_entries != 0;
    }};
inline constexpr Condition kWithNccl{
    "collective.tuning other than fastest",
    [](const SystemConfig& system, int) { return system.kernel.tuning != Tuning::kFastest; }};
inline constexpr Condition kSeveralClasses{
    "link.classes above 1", [](const SystemConfig& system, int) { return system.routing.classes > 1; }};
inline constexpr Condition kSeveralPairs{
    "routing.virtual_channels above 2",
    [](const SystemConfig& system, int) { return system.routing.virtual_channels.value_or(2) > 2; }};

}  // namespace flitwise
