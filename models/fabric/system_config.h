#pragma once

#include <array>
#include <optional>

#include <flitwise/settings.h>
#include <string_view>
#include "models/fabric/topology_config.h"
#include "models/gpu/kernel_config.h"
#include "models/interfaces/cell_config.h"
#include "models/routing/policies.h"

namespace flitwise {

struct FaultConfig {
  double detection_ns = 500;               // until both ends of a link know that it has failed
  double notification_ns = 1000;           // from then until all chips know, and routes change
  std::uint32_t reduction_stuck_bits = 0;  // of every element that a switch or a kernel sums
};

inline constexpr std::string_view kReductionNeeds =
    "multicast and in-switch reduction need switch.reduction_entries above 0, and topology.kind = "
    "multi_plane, fat_tree or pcie_tree";

struct SystemConfig {
  TopologyConfig topology;
  std::array<PortConfig, kMaxTiers> tiers;  // the topology says which links belong to which
  PacketFormat packet;
  TransactionConfig transaction;
  RoutingConfig routing;
  bool allow_deadlock = false;
  bool unequal_paths = true;  // a source also uses its longer paths, where it has such a choice

  CellConfig cells;
  FaultConfig fault;
  SwitchConfig switches;
  GpuConfig gpu;
  KernelConfig kernel;
  bool posted_stores = false;      // synthetic traffic's stores and puts take no tag and get no response
  std::optional<double> stall_ns;  // time without progress that ends a run; auto: from the slowest path

  Policies policies;  // the user's own

  // All paths from a group's members back to a source, by the port of their request, meet in that source's
  // switch.
  bool has_reducing_topology() const {
    return topology.kind == TopologyKind::kMultiPlane || topology.kind == TopologyKind::kFatTree ||
           topology.kind == TopologyKind::kPcieTree;
  }
  bool can_reduce() const { return has_reducing_topology() && switches.reduction_entries != 0; }
  RoutingPolicy::Keeps kept_on_a_path() const { return what_is_kept_by(routing.spread, policies); }
  bool keeps_order() const { return kept_on_a_path() != RoutingPolicy::Keeps::kNothing; }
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
  // On a wire, where it may be a cell.
  int longest_packet_bytes() const {
    const int whole = packet.longest_bytes(gpu.line_bytes());
    return has_cells() ? std::max(whole, cells.payload_bytes + cells.header_bytes) : whole;
  }
  int longest_flits() const { return packet.flits(longest_packet_bytes()); }
};

}  // namespace flitwise
