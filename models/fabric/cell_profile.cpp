#include "models/fabric/cell_profile.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "models/base/check.h"
#include "models/blocks/framer.h"

namespace flitwise {
namespace {

constexpr double kMostPackets = 1 << 20;

// For each switch, the first of those that it is joined to through switches alone.
std::vector<ChipId> switch_networks(const Topology& topology) {
  std::vector<ChipId> networks(topology.chips());
  for (ChipId first = topology.gpus(); first < topology.chips(); ++first) {
    for (std::vector<ChipId> reached{first}; !reached.empty();) {
      const ChipId chip = reached.back();
      reached.pop_back();
      if (topology.is_gpu(chip) || networks[chip] != 0) continue;
      networks[chip] = first;
      for (const Topology::Peer& peer : topology.ports(chip)) reached.push_back(peer.chip);
    }
  }
  return networks;
}

}  // namespace

void require_cell_support(const SystemConfig& config, const Topology& topology, unsigned vcs,
                          unsigned layers) {
  if (!config.has_cells()) return;
  const auto refuse = [](const std::string& why) { throw InputError("routing.spread = cell_spray " + why); };
  if (topology.gpus_forward()) refuse("does not support a topology in which GPUs forward");
  if (config.topology.has_nics()) refuse("does not support NICs");
  if (config.non_minimal != NonMinimal::kNone) refuse("does not support routing.non_minimal");
  if (layers > 1) refuse("does not support routes that change their virtual channel, as this topology's do");
  if (vcs >= kMaxVcs) refuse("takes a virtual channel for its grants, so at most 14 are left");
  if (config.cells.edge != CellEdgePlace::kSwitch) return;
  // A cell is addressed to a GPU, so it must be able to reach only one of that GPU's edges.
  const std::vector<ChipId> networks = switch_networks(topology);
  for (ChipId gpu = 0; gpu < topology.gpus(); ++gpu) {
    std::set<ChipId> joined;
    for (const Topology::Peer& peer : topology.ports(gpu)) {
      if (topology.is_gpu(peer.chip)) refuse("with cells.edge = switch does not support links between GPUs");
      if (!joined.insert(networks[peer.chip]).second)
        refuse(
            "with cells.edge = switch needs one link from a GPU to a switch, or to switches that are joined");
    }
  }
}

std::optional<CellProfile> cell_profile(const SystemConfig& config, const Topology& topology,
                                        const RoutePlan& plan, const std::vector<PortProfile>& tiers) {
  if (!config.has_cells()) return std::nullopt;
  require_cell_support(config, topology, plan.vcs, plan.layers);
  const CellConfig& cells = config.cells;
  double gbyte_per_s = 0;
  for (const Topology::Peer& peer : topology.ports(0)) {
    const double rate = config.tiers.at(peer.tier).phy.gbyte_per_s();
    gbyte_per_s = cells.edge == CellEdgePlace::kGpu ? gbyte_per_s + rate : std::max(gbyte_per_s, rate);
  }
  SystemConfig network = config;
  network.gpu.on_die_ns = network.gpu.memory_latency_ns = 0;
  const Time round_trip = idle_round_trip(network, tiers, plan.routes.most_cables);
  // A round trip, as much again for queues on the way, and the grants that are being asked for, sent and
  // freed.
  const double bytes = (2 * gbyte_per_s * to_ns(round_trip)) + (4.0 * cells.grant_bytes);
  const double packets =
      std::ceil(bytes / std::min(config.gpu.compute_packet_bytes, config.gpu.copy_packet_bytes));
  const auto enough = static_cast<int>(std::clamp(packets, 8.0, kMostPackets));
  const int reassembly = cells.reassembly_packets.value_or(enough);
  const int window = std::clamp(2 * reassembly / (config.topology.gpus - 1), 1, reassembly);
  const LinkProfile& link = tiers.at(topology.ports(0).front().tier).link;
  const bool is_fixed = link.frame_capacity != Framer::kOnePacket;
  return CellProfile{
      .edge = cells.edge,
      .payload_bytes = static_cast<std::uint32_t>(cells.payload_bytes),
      .header_bytes = static_cast<std::uint32_t>(cells.header_bytes),
      .grant_bytes = static_cast<std::uint32_t>(cells.grant_bytes),
      .window_packets = static_cast<std::uint32_t>(cells.window_packets.value_or(window)),
      .reassembly_packets = static_cast<std::uint32_t>(reassembly),
      .queue_packets = static_cast<std::uint32_t>(cells.queue_packets.value_or(enough)),
      .flit_bytes = static_cast<std::uint32_t>(config.packet.flit_bytes),
      .longest_flits = static_cast<std::uint32_t>(config.longest_flits()),
      .gbyte_per_s = is_fixed ? gbyte_per_s * link.frame_capacity / link.timing.slot_bytes : gbyte_per_s,
      .overhead_bytes =
          is_fixed ? 0 : std::min<std::uint32_t>(link.overhead_bytes, cells.frame_overhead_bytes),
      .slot_bytes = is_fixed ? 1 : static_cast<std::uint32_t>(link.timing.slot_bytes),
      .control_vc = static_cast<Vc>(plan.vcs)};
}

}  // namespace flitwise
