#pragma once

#include "testbench/config/settings.h"

// When the settings of the table have an effect.
namespace flitwise {

inline constexpr Condition kFatTree{"topology.kind = fat_tree", [](const auto& system, const auto&) {
                                      return system.topology.kind == TopologyKind::kFatTree;
                                    }};
inline constexpr Condition kWithPlanes{
    "topology.kind = multi_plane, fat_tree, blade_mesh or node_tree",
    [](const auto& system, const auto&) { return system.topology.has_planes(); }};
inline constexpr Condition kWithLeaves{
    "topology.kind = fat_tree, dragonfly, pcie_tree or node_tree", [](const auto& system, const auto&) {
      return system.topology.has_spines() || system.topology.kind == TopologyKind::kDragonfly ||
             system.topology.kind == TopologyKind::kPcieTree;
    }};
inline constexpr Condition kWithSpines{
    "topology.kind = fat_tree or node_tree",
    [](const auto& system, const auto&) { return system.topology.has_spines(); }};
inline constexpr Condition kNodeTree{"topology.kind = node_tree", [](const auto& system, const auto&) {
                                       return system.topology.kind == TopologyKind::kNodeTree;
                                     }};
inline constexpr Condition kThreeLevels{
    "topology.kind = fat_tree and topology.levels = 3", [](const auto& system, const auto&) {
      return system.topology.kind == TopologyKind::kFatTree && system.topology.levels == 3;
    }};
inline constexpr Condition kBladeMesh{"topology.kind = blade_mesh", [](const auto& system, const auto&) {
                                        return system.topology.kind == TopologyKind::kBladeMesh;
                                      }};
inline constexpr Condition kWithDimensions{
    "topology.kind = torus or nd_full_mesh",
    [](const auto& system, const auto&) { return system.topology.has_dimensions(); }};
inline constexpr Condition kWithPeers{
    "topology.kind = full_mesh, blade_mesh, torus, nd_full_mesh or dragonfly",
    [](const auto& system, const auto&) {
      return system.topology.has_dimensions() || system.topology.kind == TopologyKind::kFullMesh ||
             system.topology.kind == TopologyKind::kBladeMesh ||
             system.topology.kind == TopologyKind::kDragonfly;
    }};
inline constexpr Condition kDragonfly{"topology.kind = dragonfly", [](const auto& system, const auto&) {
                                        return system.topology.kind == TopologyKind::kDragonfly;
                                      }};
inline constexpr Condition kPcieTree{"topology.kind = pcie_tree", [](const auto& system, const auto&) {
                                       return system.topology.kind == TopologyKind::kPcieTree;
                                     }};
inline constexpr Condition kCustom{"topology.kind = custom", [](const auto& system, const auto&) {
                                     return system.topology.kind == TopologyKind::kCustom;
                                   }};
inline constexpr Condition kForwarding{
    "a topology in which GPUs forward",
    [](const auto& system, const auto&) { return system.topology.forwards(); }};
inline constexpr Condition kUnequalPaths{
    "topology.kind = blade_mesh, or custom without topology.gpus_forward",
    [](const auto& system, const auto&) { return system.has_unequal_paths(); }};

inline constexpr Condition kWithFec{"phy.fec other than none",
                                    [](const auto&, const auto& tier) { return tier.phy.fec != Fec::kNone; }};
inline constexpr Condition kPacketFraming{"link.framing = packet", [](const auto&, const auto& tier) {
                                            return tier.link.framing == Framing::kPacket;
                                          }};
inline constexpr Condition kFixedFraming{"link.framing = fixed", [](const auto&, const auto& tier) {
                                           return tier.link.framing == Framing::kFixed;
                                         }};
inline constexpr Condition kWithCredits{"link.flow_control = credit", [](const auto&, const auto& tier) {
                                          return tier.link.flow_control == FlowControl::kCredit;
                                        }};
inline constexpr Condition kWithPause{"link.flow_control = pause", [](const auto&, const auto& tier) {
                                        return tier.link.flow_control == FlowControl::kPause;
                                      }};
inline constexpr Condition kWithRetry{"transaction.recovery = retry", [](const auto& system, const auto&) {
                                        return system.transaction.recovery == Recovery::kRetry;
                                      }};

inline constexpr Condition kWithSwitches{"a topology that has switches", [](const auto& system, const auto&) {
                                           return system.topology.has_switches();
                                         }};
inline constexpr Condition kWithHops{"a topology that has switches, or in which GPUs forward",
                                     [](const auto& system, const auto&) {
                                       return system.topology.has_switches() || system.topology.forwards();
                                     }};
inline constexpr Condition kWithAllocator{
    "switches whose switch.architecture is input_fifo or voq", [](const auto& system, const auto&) {
      return system.topology.has_switches() && system.switches.has_allocator();
    }};
inline constexpr Condition kBufferedCore{
    "switch.architecture = tiled or shared_buffer",
    [](const auto& system, const auto&) { return !system.switches.has_allocator(); }};
inline constexpr Condition kTiled{"switch.architecture = tiled", [](const auto& system, const auto&) {
                                    return system.switches.architecture == Architecture::kTiled;
                                  }};
inline constexpr Condition kSharedBuffer{"switch.architecture = shared_buffer",
                                         [](const auto& system, const auto&) {
                                           return system.switches.architecture == Architecture::kSharedBuffer;
                                         }};

inline constexpr Condition kWithCells{"routing.spread = cell_spray",
                                      [](const auto& system, const auto&) { return system.has_cells(); }};
inline constexpr Condition kNoCellsInGpu{"GPUs that do not cut cells", [](const auto& system, const auto&) {
                                           return !system.has_cells_in_gpus();
                                         }};
inline constexpr Condition kReducingTopology{
    "topology.kind = multi_plane, fat_tree or pcie_tree",
    [](const auto& system, const auto&) { return system.has_reducing_topology(); }};
inline constexpr Condition kWithReduction{
    "switches whose switch.reduction_entries is above 0",
    [](const auto& system, const auto&) { return system.can_reduce(); }};
inline constexpr Condition kWithNccl{
    "collective.tuning other than fastest",
    [](const auto& system, const auto&) { return system.kernel.tuning != Tuning::kFastest; }};
inline constexpr Condition kSeveralClasses{
    "link.classes above 1", [](const auto& system, const auto&) { return system.routing.classes > 1; }};
inline constexpr Condition kSeveralPairs{
    "routing.virtual_channels above 2",
    [](const auto& system, const auto&) { return system.routing.virtual_channels.value_or(2) > 2; }};

}  // namespace flitwise
