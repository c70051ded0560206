#include "testbench/results/costs.h"

#include "models/switch/core_sizes.h"
#include "testbench/results/line_rate.h"

namespace flitwise {
namespace {

// It has room for its frames at their longest, but for no more than the wire carries until an ACK is back.
double replay_bytes(const SystemConfig& config, const LinkProfile& link) {
  const double frames = link.replay_frames;
  if (link.frame_capacity != Framer::kOnePacket) return frames * link.timing.slot_bytes;
  const double longest = config.longest_packet_bytes() + link.overhead_bytes;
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
  for (ChipId chip = topology.gpus(); chip < topology.chips(); ++chip) {
    SwitchSram sram;
    sram.core = flit * static_cast<double>(
                           core_sram_flits(config.switches, link_profiles(topology, tiers, chip), vcs));
    for (const Topology::Peer& peer : topology.ports(chip)) {
      const LinkProfile& link = tiers[peer.tier].link;
      const double receive = flit * ((static_cast<double>(vcs) * link.buffer_flits) + link.shared_flits);
      sram.receive += receive;
      sram.replay += replay_bytes(config, link);
      if (!topology.is_gpu(peer.chip)) continue;
      sram.reduction = static_cast<double>(config.switches.reduction_entries) * config.gpu.line_bytes();
      if (cells && cells->edge != CellEdgePlace::kGpu)
        sram.cells +=
            flit * cells->longest_flits * plan.vcs * (cells->reassembly_packets + cells->queue_packets);
    }
    if (sram.total() > most.total()) most = sram;
  }
  return most;
}

}  // namespace flitwise
