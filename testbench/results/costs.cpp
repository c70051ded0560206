#include "testbench/results/costs.h"

#include <utility>

#include "models/switch/core_sizes.h"
#include "testbench/results/line_rate.h"

namespace flitwise {
namespace {

// It has room for its frames at their longest, but for no more than the wire carries until an ACK is back.
double replay_bytes(int longest_packet_bytes, const LinkProfile& link) {
  const double frames = link.replay_frames;
  if (link.frame_capacity != Framer::kOnePacket) return frames * link.timing.slot_bytes;
  const double longest = longest_packet_bytes + link.overhead_bytes;
  const auto slots = static_cast<double>(link.timing.slot.ceil(link.round_trip));
  return std::min(frames * longest, (slots * link.timing.slot_bytes) + longest);
}

}  // namespace

double link_watts(const PortConfig& tier) {
  const double gbit_per_s = tier.phy.lanes * tier.phy.lane_gbit_per_s;
  return 2 * gbit_per_s * (tier.link.serdes_pj_per_bit + tier.link.medium_pj_per_bit) / 1000;
}

double link_watts(const SystemConfig& config, const Topology& topology) {
  double watts = 0;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    for (const Topology::Peer& peer : topology.ports(chip))
      watts += link_watts(config.tiers.at(peer.tier)) / 2;
  }
  return watts;
}

SwitchSram switch_sram(const SystemConfig& config, const Topology& topology,
                       const std::vector<PortProfile>& tiers, const RoutePlan& plan) {
  const std::optional<CellProfile> cells = cell_profile(config, topology, plan, tiers);
  const unsigned vcs = plan.vcs + (cells ? 1 : 0);
  const double flit = config.packet.flit_bytes;
  SwitchSram most;
  for (ChipId chip = topology.gpus(); chip < topology.gpus() + topology.switches(); ++chip) {
    const SwitchConfig& own = config.switches.at(topology.tier_of(chip));
    SwitchSram sram;
    // Requests from above have a table of their own.
    const bool has_two_tables = config.reduces_in_every_tier() &&
                                std::cmp_less(topology.tier_of(chip) + 1, config.topology.node_tiers());
    sram.reduction = (has_two_tables ? 2.0 : 1.0) * own.reduction_entries * config.gpu.line_bytes();
    sram.core = flit * static_cast<double>(core_sram_flits(own, link_profiles(topology, tiers, chip), vcs));
    for (const Topology::Peer& peer : topology.ports(chip)) {
      const LinkProfile& link = tiers[peer.tier].link;
      const double receive = flit * ((static_cast<double>(vcs) * link.buffer_flits) + link.shared_flits);
      sram.receive += receive;
      sram.replay += replay_bytes(config.longest_packet_bytes(peer.tier), link);
      if (!topology.is_gpu(peer.chip)) continue;
      if (cells && cells->edge != CellEdgePlace::kGpu)
        sram.cells +=
            flit * cells->longest_flits * plan.vcs * (cells->reassembly_packets + cells->queue_packets);
    }
    if (sram.total() > most.total()) most = sram;
  }
  return most;
}

}  // namespace flitwise
