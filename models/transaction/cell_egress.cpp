#include "models/transaction/cell_egress.h"

#include <algorithm>

#include "models/base/check.h"

namespace flitwise {

CellEgress::CellEgress(const CellPort& port, SpanKey reorder_span)
    : port_(&port), reorder_span_(reorder_span), channels_(port.profile.control_vc) {}

void CellEgress::take_request(const Packet& request) {
  const Vc vc = request.control.flow_vc;
  const auto [entry, is_new] = flows_.try_emplace(key_of(request.src, vc));
  entry->second.src = request.src;
  if (is_new) probe.show<FlowBegan>(request.src, vc);
  note_demand(entry->second, vc, request.control.packets, request.control.bytes);
}

ResequencerPorts::Outputs CellEgress::clock(Flow& flow, Vc vc, const ResequencerPorts::Inputs& in) const {
  const ResequencerPorts::Outputs out = flow.resequencer.eval(in);
  probe.show<Resequenced>(flow.src, vc, TwinStep<ResequencerPorts>{in, out});
  flow.resequencer.tick(in, out);
  return out;
}

void CellEgress::note_demand(Flow& flow, Vc vc, std::uint32_t packets, std::uint64_t bytes) {
  if (!is_later(packets, flow.wanted)) return;
  if (flow.wanted == flow.granted) channels_[vc].waiting.push(flow.src);
  flow.wanted = packets;
  flow.wanted_bytes = bytes;
}

// The packets for the flow whose turn it is, or 0 if it has to wait for room. A grant takes at most a quarter
// of the buffer, so that several overlap.
std::uint32_t CellEgress::next_grant(Vc vc) const {
  const Channel& channel = channels_[vc];
  if (channel.waiting.empty()) return 0;
  const CellProfile& profile = port_->profile;
  const Flow& flow = flows_.at(key_of(channel.waiting.front(), vc));
  const std::uint64_t wanted = flow.wanted - flow.granted;
  const std::uint64_t fitting =
      ceil_div(wanted * profile.grant_bytes, flow.wanted_bytes - flow.granted_bytes);
  const auto packets = static_cast<std::uint32_t>(
      std::min<std::uint64_t>({wanted, fitting, std::max(1U, profile.reassembly_packets / 4)}));
  return channel.reserved + packets <= profile.reassembly_packets ? packets : 0;
}

void CellEgress::grant(Cycle cycle, Vc vc, std::uint32_t packets) {
  Channel& channel = channels_[vc];
  const GpuId src = channel.waiting.pop();
  Flow& flow = flows_.at(key_of(src, vc));
  const std::uint64_t bytes =
      (flow.wanted_bytes - flow.granted_bytes) * packets / (flow.wanted - flow.granted);
  flow.granted += packets;
  flow.granted_bytes += bytes;
  if (flow.granted != flow.wanted) channel.waiting.push(src);
  channel.reserved += packets;
  stats_.peak_packets = std::max(stats_.peak_packets, channel.reserved);
  ++stats_.grants;
  free_at_ = std::max(free_at_, port_->clock.edge(cycle)) +
             from_ns(static_cast<double>(bytes) / port_->profile.gbyte_per_s);
  port_->send_control(cycle, CellControl::Kind::kGrant, src, vc, flow.granted, 0);
}

void CellEgress::step(Cycle cycle) {
  for (std::size_t passed = 0, vc = next_vc_;
       passed < channels_.size() && free_at_ < port_->clock.edge(cycle + 1);) {
    const std::uint32_t packets = next_grant(static_cast<Vc>(vc));
    if (packets != 0) grant(cycle, static_cast<Vc>(vc), packets);
    vc = (vc + 1) % channels_.size();
    if (packets != 0) next_vc_ = static_cast<Vc>(vc);
    passed = packets == 0 ? passed + 1 : 0;
  }
}

Cycle CellEgress::next_event() const {
  for (std::size_t vc = 0; vc < channels_.size(); ++vc) {
    if (next_grant(static_cast<Vc>(vc)) != 0) return port_->clock.floor(free_at_);
  }
  return kNever;
}

// Delivers the oldest packet, unless it has a hole.
void CellEgress::pop(Cycle cycle, Flow& flow, Vc vc) {
  const auto [packet, has_hole] = flow.resequencer.item(flow.resequencer.eval({}).oldest);
  clock(flow, vc, {.pop = true});
  if (!has_hole) {
    probe.show<Reordered>(*packet, port_->clock.edge(cycle - port_->clock.ceil(packet->stamp)));
    packet->mark(reorder_span_, port_->clock.edge(cycle));
    port_->host->deliver(cycle, packet);
    return;
  }
  ++stats_.expired;
  free_packet(vc);
  if (packet != nullptr) port_->losses.discard(cycle, packet);
}

void CellEgress::take_cell(Cycle cycle, const Packet& cell, bool is_lost) {
  const auto found = flows_.find(key_of(cell.src, cell.vc));
  check(found != flows_.end(), "a cell came without a grant");
  Flow& flow = found->second;
  const CellHeader& piece = cell.cell;
  note_demand(flow, cell.vc, piece.wanted_packets, piece.wanted_bytes);
  const std::uint32_t oldest = flow.resequencer.eval({}).oldest;
  check(piece.sequence - oldest < flow.granted - oldest, "a reassembly buffer overflowed");
  const ResequencerPorts::Outputs out =
      clock(flow, cell.vc,
            {.cell = true, .sequence = piece.sequence, .cells = static_cast<std::uint32_t>(piece.cells)});
  auto& [packet, has_hole] = flow.resequencer.item(piece.sequence);
  has_hole = has_hole || is_lost;
  if (cell.flags.is_last_cell && !is_lost) packet = piece.packet;
  // The packet took as long as the last of its cells.
  if (out.completes && !has_hole) {
    packet->input = cell.input;
    for (const Mark mark : cell.trail()) packet->mark(mark.key(), packet->stamp + mark.duration());
  }
  while (flow.resequencer.eval({}).ready) pop(cycle, flow, cell.vc);
}

}  // namespace flitwise
