#include "models/transaction/cell_egress.h"

#include <algorithm>
#include <utility>

#include "models/base/check.h"

namespace flitwise {

CellEgress::CellEgress(const CellPort& port, SpanKey reorder_span)
    : port_(&port),
      reorder_span_(reorder_span),
      classes_(port.classes, 1),
      resting_(port.clock, port.profile.time_for(port.profile.grant_bytes)),
      channels_(port.profile.control_vc) {}

CellEgress::Flow& CellEgress::flow_of(GpuId src, Vc vc) {
  const auto [entry, is_new] = flows_.try_emplace(key_of(src, vc));
  if (is_new) {
    entry->second.src = src;
    entry->second.granted = port_->profile.window_packets;
    probe.show<FlowBegan>(src, vc);
  }
  return entry->second;
}

void CellEgress::take_request(Cycle cycle, const Packet& request) {
  const Vc vc = request.control.flow_vc;
  note_demand(cycle, flow_of(request.src, vc), vc, request.control.packets, request.control.bytes);
}

ResequencerPorts::Outputs CellEgress::clock(Flow& flow, Vc vc, const ResequencerPorts::Inputs& in) const {
  const ResequencerPorts::Outputs out = flow.resequencer.eval(in);
  probe.show<Resequenced>(flow.src, vc, TwinStep<ResequencerPorts>{in, out});
  flow.resequencer.tick(in, out);
  return out;
}

// Packets that needed no grant take their share of the line rate too.
void CellEgress::charge(Cycle cycle, Flow& flow, Vc vc) {
  const std::uint32_t uncharged = flow.wanted - flow.charged;
  const std::uint32_t packets = std::min(uncharged, flow.granted - flow.charged);
  if (packets == 0) return;
  const auto bytes =
      static_cast<std::uint32_t>(std::uint64_t{flow.wanted_bytes - flow.charged_bytes} * packets / uncharged);
  flow.charged += packets;
  flow.charged_bytes += bytes;
  channels_[vc].reserved += packets;
  const TrafficClasses& classes = port_->classes;
  const Time needed = port_->profile.time_for(bytes);
  for (unsigned each = classes.is_strict ? classes.of_channel.at(vc) : 0; each < classes.count; ++each)
    free_at_.at(each) = std::max(free_at_.at(each), port_->clock.edge(cycle)) + needed;
}

// It is out of credit, or has used half its window.
bool CellEgress::needs_grant(const Flow& flow) const {
  const std::uint32_t window = port_->profile.window_packets;
  return flow.wanted + window - flow.granted >= std::max(1U, window / 2);
}

void CellEgress::note_demand(Cycle cycle, Flow& flow, Vc vc, std::uint32_t packets, std::uint32_t bytes) {
  if (!is_later(packets, flow.wanted)) return;
  flow.wanted = packets;
  flow.wanted_bytes = bytes;
  charge(cycle, flow, vc);
  if (needs_grant(flow) && !std::exchange(flow.is_listed, true)) channels_[vc].waiting.push(flow.src);
}

// The waiting packets that a grant covers. It takes at most a quarter of the buffer, so that several overlap.
std::uint32_t CellEgress::batch_of(const Flow& flow) const {
  const CellProfile& profile = port_->profile;
  const std::uint64_t waiting = flow.wanted - flow.charged;
  const std::uint64_t fitting = ceil_div<std::uint64_t>(waiting * profile.grant_bytes,
                                                        std::max(1U, flow.wanted_bytes - flow.charged_bytes));
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>({waiting, fitting, std::max(1U, profile.reassembly_packets / 4)}));
}

Cycle CellEgress::grant_due(Vc vc) const {
  const Channel& channel = channels_[vc];
  if (channel.waiting.empty() || channel.reserved + batch_of(flows_.at(key_of(channel.waiting.front(), vc))) >
                                     port_->profile.reassembly_packets)
    return kNever;
  return port_->clock.floor(free_at_.at(port_->classes.of_channel.at(vc)));
}

// A flow that gets all it wants has its window back, and rests for the time of a full grant. Its demand is
// merged meanwhile.
void CellEgress::grant(Cycle cycle, Vc vc) {
  Channel& channel = channels_[vc];
  const GpuId src = channel.waiting.pop();
  Flow& flow = flows_.at(key_of(src, vc));
  const std::uint32_t batch = batch_of(flow);
  if (flow.charged + batch == flow.wanted) {
    flow.granted = flow.wanted + port_->profile.window_packets;
    resting_.push(cycle, port_->clock.edge(cycle), key_of(src, vc));
  } else {
    flow.granted += batch;
    channel.waiting.push(src);
  }
  charge(cycle, flow, vc);
  stats_.peak_packets = std::max(stats_.peak_packets, channel.reserved);
  ++stats_.grants;
  port_->send_control(cycle, CellControl::Kind::kGrant, src, vc, flow.granted, 0);
}

void CellEgress::step(Cycle cycle) {
  while (resting_.next_due() <= cycle) {
    const std::uint32_t key = resting_.pop();
    Flow& flow = flows_.at(key);
    flow.is_listed = needs_grant(flow);
    if (flow.is_listed) channels_[static_cast<Vc>(key)].waiting.push(flow.src);
  }
  for (;;) {
    Word able = 0;
    for (Vc vc = 0; vc < port_->profile.control_vc; ++vc) able |= grant_due(vc) <= cycle ? bit(vc) : 0;
    if (able == 0) return;
    const auto vc = static_cast<Vc>(channel_arbiter_.pick(able & classes_.pick_channels(0, able)));
    channel_arbiter_.commit(vc);
    classes_.commit_channel(0, vc);
    grant(cycle, vc);
  }
}

Cycle CellEgress::next_event() const {
  Cycle next = resting_.next_due();
  for (Vc vc = 0; vc < port_->profile.control_vc; ++vc) next = std::min(next, grant_due(vc));
  return next;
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

void CellEgress::take_piece(Flow& flow, const Packet& cell, std::uint32_t index, Packet* ending,
                            bool is_lost) {
  const CellHeader& header = cell.cell;
  const std::uint32_t sequence = header.sequence + index;
  const std::uint32_t oldest = flow.resequencer.eval({}).oldest;
  check(sequence - oldest < flow.granted - oldest, "a reassembly buffer overflowed");
  const std::uint32_t later_cells = index + 1 == header.pieces ? header.last_cells : 1;
  const ResequencerPorts::Outputs out =
      clock(flow, cell.vc,
            {.cell = true, .sequence = sequence, .cells = index == 0 ? header.first_cells : later_cells});
  auto& [packet, has_hole] = flow.resequencer.item(sequence);
  has_hole = has_hole || is_lost;
  if (ending != nullptr) packet = ending;
  // The packet took as long as the last of its cells.
  if (out.completes && !has_hole) {
    packet->input = cell.input;
    for (const Mark mark : cell.trail()) packet->mark(mark.key(), packet->stamp + mark.duration());
  }
}

void CellEgress::take_cell(Cycle cycle, const Packet& cell, bool is_lost) {
  Flow& flow = flow_of(cell.src, cell.vc);
  note_demand(cycle, flow, cell.vc, cell.cell.wanted_packets, cell.cell.wanted_bytes);
  // The packets of a lost cell are gone with it.
  Fifo<Packet> ending = is_lost ? Fifo<Packet>() : cell.cell.packets;
  for (std::uint32_t index = 0; index < cell.cell.pieces; ++index)
    take_piece(flow, cell, index, ending.empty() ? nullptr : ending.pop(), is_lost);
  while (flow.resequencer.eval({}).ready) pop(cycle, flow, cell.vc);
}

}  // namespace flitwise
