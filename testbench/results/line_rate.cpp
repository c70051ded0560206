#include "testbench/results/line_rate.h"

#include <algorithm>
#include <cmath>

#include "models/switch/core_sizes.h"

namespace flitwise {
namespace {

struct WriteStream {
  WriteStream(const SystemConfig& config, const LinkProfile& its_link, int payload) : link(&its_link) {
    const int write_bytes = config.packet.request_bytes(OpKind::kStore, payload);
    bytes = write_bytes * std::max(1, config.packet.pack_bytes / write_bytes);
    flits = config.packet.flits(bytes);
    packet_ns = link->wire_cost(bytes) / link->timing.slot_bytes * slot_ns();
  }
  double slot_ns() const { return to_ns(link->timing.slot.period()); }
  double behind_head_ns() const {
    const WireTiming& timing = link->timing;
    const Time head = std::max(timing.slot.edge(timing.head_slots), timing.group_time);
    return to_ns(std::max<Time>(0, timing.slot.edge(link->slots_of_packet(bytes)) - head));
  }
  bool has_fixed_frames() const { return link->frame_flits != 0; }

  const LinkProfile* link;
  int bytes;
  unsigned flits;
  double packet_ns;
};

// A packet's move between two buffers of a switch.
double transfer_ns(const SwitchConfig& config, std::span<const LinkProfile* const> links, int bytes) {
  double fastest = 0;
  for (const LinkProfile* link : links)
    fastest = std::max(fastest, link->timing.slot_bytes / to_ns(link->timing.slot.period()));
  return std::max(1 / config.clock_ghz, bytes / (fastest * config.speedup));
}

// The least time between two packets on a path through the core. Each buffer passes what it holds once in the
// time that a packet keeps its place.
double core_interval_ns(const SwitchConfig& config, std::span<const LinkProfile* const> links,
                        const WriteStream& stream) {
  const double transfer = transfer_ns(config, links, stream.bytes);

  const double wire = config.wire_cycles / config.clock_ghz;
  const unsigned longest = stream.link->longest_flits;
  const CoreSizes sizes(config, links.size(), longest);
  const auto packets_in = [&](double flits) { return std::floor((flits - longest) / stream.flits) + 1; };

  double interval = transfer;
  if (config.architecture == Architecture::kTiled) {
    interval = std::max(interval,
                        (transfer + (2 * wire)) / packets_in(std::min(sizes.row_flits, sizes.column_flits)));
  } else if (config.architecture == Architecture::kSharedBuffer) {
    const double share = std::min(1.0, config.alpha) * sizes.pool_flits;
    interval = std::max(interval, (transfer + wire) / packets_in(sizes.reserve_flits + share));
  }
  const double queued = ceil_div(output_queue_flits(config, links), stream.flits);

  return stream.has_fixed_frames() ? std::max(interval, stream.slot_ns() / queued) : interval;
}

}  // namespace

std::vector<const LinkProfile*> link_profiles(const Topology& topology, const std::vector<PortProfile>& tiers,
                                              ChipId chip) {
  std::vector<const LinkProfile*> links;
  for (const Topology::Peer& peer : topology.ports(chip)) links.push_back(&tiers[peer.tier].link);
  return links;
}

LineRate line_rate(const SystemConfig& config, const Topology& topology,
                   const std::vector<PortProfile>& tiers, unsigned tier) {
  const WriteStream stream(config, tiers[tier].link, config.line_bytes(static_cast<int>(tier)));
  LineRate figures;
  // A chip that cuts through starts on a packet this long before its end.
  const auto lead_ns = [&](const SwitchConfig& chip) {
    return chip.forwarding == Forwarding::kCutThrough ? stream.behind_head_ns() : 0;
  };
  double held_ns = 0;   // in the receive buffer, from the packet's end on
  double cycle_ns = 0;  // the longest at either end
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    if (std::ranges::count(topology.ports(chip), tier, &Topology::Peer::tier) == 0) continue;
    if (!topology.is_switch(chip)) {
      const double in_gpu =
          topology.gpus_forward() ? config.gpu.forward_ns - lead_ns(config.switches.front()) : 0;
      held_ns = std::max(held_ns, topology.is_nic(chip) ? config.nic.delay_ns : in_gpu);
      cycle_ns = std::max(cycle_ns, 1 / config.gpu.clock_ghz);
      continue;
    }
    const SwitchConfig& core = config.switches.at(topology.tier_of(chip));
    const std::vector<const LinkProfile*> links = link_profiles(topology, tiers, chip);
    held_ns = std::max(held_ns, core.pipeline_ns + transfer_ns(core, links, stream.bytes) - lead_ns(core));
    cycle_ns = std::max(cycle_ns, 1 / core.clock_ghz);
    figures.switch_share =
        std::min(figures.switch_share, stream.packet_ns / core_interval_ns(core, links, stream));
  }
  // A packet is charged when the frame in which it starts does, and arrives with the one in which it ends.
  const double slot = stream.slot_ns();
  const double sending = stream.packet_ns + (stream.has_fixed_frames() ? slot : 0);
  const WireTiming& timing = stream.link->timing;
  const double merging = to_ns(stream.link->control_interval);
  // On average, each end waits half a cycle for its clock, and half a slot to send.
  figures.credit_round_trip_ns =
      sending + held_ns + (2 * (to_ns(timing.mean_latency()) + slot)) + cycle_ns + (merging / 2);
  // A full wire makes up for no late credit, so the buffer has to cover those that wait longer than that.
  const double late =
      (stream.has_fixed_frames() ? slot : stream.packet_ns / 2) + ((merging + to_ns(timing.group_time)) / 2);
  figures.buffer_flits = std::ceil((figures.credit_round_trip_ns + late) / stream.packet_ns) * stream.flits;
  // Pauses must not begin while an idle chip holds its packets, and the one that arrives.
  if (stream.link->pauses)
    figures.buffer_flits =
        (stream.link->buffer_flits - stream.link->pause_flits) +
        ((std::ceil((held_ns + sending + cycle_ns) / stream.packet_ns) + 1) * stream.flits);
  // An ACK does not wait for the packet to leave its buffer. Each write has a response, which may be a frame.
  const double ack_ns = (stream.has_fixed_frames() ? slot : stream.packet_ns) +
                        (2 * (to_ns(timing.mean_latency()) + slot)) + cycle_ns + (merging / 2) + late;
  const double response_ns =
      stream.link->wire_cost(config.packet.write_response_bytes) / timing.slot_bytes * slot;
  const double frame_ns = stream.has_fixed_frames() ? slot
                          : config.posted_stores    ? stream.packet_ns
                                                    : (stream.packet_ns + response_ns) / 2;
  figures.replay_frames = std::ceil(ack_ns / frame_ns);
  return figures;
}

}  // namespace flitwise
