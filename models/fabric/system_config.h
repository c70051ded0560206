#pragma once

#include <array>
#include <optional>

#include <flitwise/settings.h>
#include <string_view>
#include "models/fabric/topology_config.h"
#include "models/gpu/io_die_config.h"
#include "models/gpu/kernel_config.h"
#include "models/interfaces/cell_config.h"
#include "models/interfaces/node_reach.h"
#include "models/nic/nic_config.h"
#include "models/routing/policies.h"
#include "models/routing/via_choice.h"

namespace flitwise {

struct FaultConfig {
  double detection_ns = 500;               // until both ends of a link know that it has failed
  double notification_ns = 1000;           // from then until all chips know, and routes change
  std::uint32_t reduction_stuck_bits = 0;  // of every element that a switch or a kernel sums
};

// What a memory node has in place of a GPU's.
struct MemoryNodeConfig {
  double on_die_ns = 20;
  double memory_latency_ns = 100;
  double memory_gbyte_per_s = 400;
  int memory_channels = 1;
};

inline constexpr std::string_view kReductionNeeds =
    "multicast and in-switch reduction need switch.reduction_entries above 0, and topology.kind = "
    "multi_plane, fat_tree, pcie_tree or node_tree";

struct SystemConfig {
  TopologyConfig topology;
  std::array<PortConfig, kMaxLinkKinds> tiers;  // the topology says which links belong to which
  PacketFormat packet;
  TransactionConfig transaction;
  RoutingConfig routing;
  bool allow_deadlock = false;
  bool unequal_paths = true;  // a source also uses its longer paths, where it has such a choice
  bool detours = true;
  NonMinimal non_minimal = NonMinimal::kNone;
  std::optional<int> ugal_threshold_flits;

  CellConfig cells;
  FaultConfig fault;
  std::array<SwitchConfig, kMaxTiers> switches;  // by the tier of their links towards the GPUs
  GpuConfig gpu;
  bool has_io_die = false;
  IoDieConfig io_die;
  NicConfig nic;
  MemoryNodeConfig memory_node;
  KernelConfig kernel;
  bool posted_stores = false;      // synthetic traffic's stores and puts take no tag and get no response
  std::optional<double> stall_ns;  // time without progress that ends a run; auto: from the slowest path

  Policies policies;  // the user's own

  bool can_reduce() const { return topology.is_tree() && switches.front().reduction_entries != 0; }
  // Otherwise a group's source switch copies and adds for all members.
  bool reduces_in_every_tier() const {
    return std::all_of(switches.begin(), switches.begin() + topology.node_tiers(),
                       [](const SwitchConfig& each) { return each.reduction_entries != 0; });
  }
  RoutingPolicy::Keeps kept_on_a_path() const { return what_is_kept_by(routing.spread, policies); }
  bool keeps_order() const {
    return kept_on_a_path() != RoutingPolicy::Keeps::kNothing && non_minimal == NonMinimal::kNone;
  }
  // On some route, if only after a fault.
  bool gpus_may_forward() const {
    return topology.forwards() ||
           (topology.may_forward() && (detours || non_minimal != NonMinimal::kNone) && !has_cells());
  }
  bool has_cells() const { return routing.spread == kCellSpray; }
  bool has_cells_in_gpus() const { return has_cells() && cells.edge == CellEdgePlace::kGpu; }
  // Those of a tier, counted from 0. Between cell edges, a cell's own header stands for most of the framing.
  PortConfig port_of(int tier) const {
    PortConfig port = tiers.at(tier);
    if (has_cells() && port.link.framing == Framing::kPacket &&
        (has_cells_in_gpus() || !topology.has_gpu_links(tier + 1)))
      port.link.frame_overhead_bytes = std::min(port.link.frame_overhead_bytes, cells.frame_overhead_bytes);
    return port;
  }
  bool has_unequal_paths() const {
    return topology.kind == TopologyKind::kBladeMesh ||
           (topology.kind == TopologyKind::kCustom && !topology.gpus_forward);
  }
  // No packet on a kind of link crosses a multiple of this.
  int line_bytes(int link_kind) const {
    return topology.has_nics() && link_kind >= topology.node_tiers() ? nic.packet_bytes : gpu.line_bytes();
  }
  int longest_line_bytes() const { return std::max(line_bytes(0), line_bytes(topology.node_tiers())); }
  // On a wire, where it may be a cell.
  int longest_packet_bytes(int link_kind = 0) const {
    const int whole = packet.longest_bytes(line_bytes(link_kind));
    return has_cells() ? std::max(whole, cells.payload_bytes + cells.header_bytes) : whole;
  }
  int longest_flits(int link_kind = 0) const { return packet.flits(longest_packet_bytes(link_kind)); }
  NodeReach reach_of(GpuId id) const {
    const auto size = static_cast<unsigned>(topology.node_size());
    return topology.has_nics() ? NodeReach{id / size * size, size, static_cast<unsigned>(nic.packet_bytes)}
                               : NodeReach{};
  }
  // Of a GPU, or of a memory node.
  GpuConfig endpoint(int id) const {
    GpuConfig own = gpu;
    if (id < topology.gpus) return own;
    own.on_die_ns = memory_node.on_die_ns;
    own.memory_latency_ns = memory_node.memory_latency_ns;
    own.memory_gbyte_per_s = memory_node.memory_gbyte_per_s;
    own.memory_channels = memory_node.memory_channels;
    return own;
  }
};

}  // namespace flitwise
