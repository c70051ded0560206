#include "models/transaction/cell_ingress.h"

#include <algorithm>
#include <utility>

namespace flitwise {
namespace {

constexpr unsigned kMostPieces = 255;

}  // namespace

void CellIngress::ask(Cycle cycle, Flow& flow) {
  const bool egress_knows = is_later(flow.asked, flow.granted);
  if (!is_later(flow.wanted, flow.granted) ||
      (egress_knows && flow.wanted_bytes - flow.asked_bytes < 2 * port_->profile.grant_bytes))
    return;
  flow.asked = flow.wanted;
  flow.asked_bytes = flow.wanted_bytes;
  const Packet& head = *flow.queue.front();
  port_->send_control(cycle, CellControl::Kind::kRequest, head.dst, head.vc, flow.asked, flow.asked_bytes);
  ++stats_.requests;
}

void CellIngress::enqueue(Cycle cycle, Packet* packet) {
  if (!port_->host->reaches(packet->dst)) {
    port_->host->dequeued(cycle, *packet);
    port_->losses.discard(cycle, packet);
    return;
  }
  Flow& flow = flows_
                   .try_emplace(key_of(packet->dst, packet->vc),
                                Flow{.queue = {}, .granted = port_->profile.window_packets})
                   .first->second;
  const bool was_ready = flow.can_send();
  flow.queue.push(packet);
  ++flow.wanted;
  ++queued_;
  flow.wanted_bytes += packet->wire_bytes;
  if (!was_ready && flow.can_send()) ready_[packet->vc].push(packet->dst);
  ask(cycle, flow);
}

void CellIngress::take_grant(const Packet& grant) {
  Flow& flow = flows_.at(key_of(grant.src, grant.control.flow_vc));
  if (!is_later(grant.control.packets, flow.granted)) return;
  const bool was_ready = flow.can_send();
  flow.granted = grant.control.packets;
  if (!was_ready && flow.can_send()) ready_[grant.control.flow_vc].push(grant.src);
}

void CellIngress::close(Cycle cycle, OpenCell& open) {
  const OpenCell full = std::exchange(open, {});
  ++stats_.cells;
  port_->send(cycle, full.cell, full.bytes);
}

void CellIngress::cut(Cycle cycle, Flow& flow, OpenCell& open) {
  const std::uint32_t capacity = port_->profile.payload_bytes;
  Packet* const packet = flow.queue.pop();
  const std::uint32_t sequence = flow.sent++;
  --queued_;
  const std::uint32_t cells = std::max(1U, ceil_div(open.bytes + packet->wire_bytes, capacity));
  packet->mark(grant_span_, port_->clock.edge(cycle));
  port_->host->dequeued(cycle, *packet);
  for (std::uint32_t index = 1, left = packet->wire_bytes; index <= cells; ++index) {
    if (open.cell == nullptr) {
      open.cell = port_->make_cell(cycle, packet->dst, packet->vc);
      open.cell->cell = {{}, flow.asked_bytes, flow.asked, sequence, 0, cells, 0};
    }
    CellHeader& header = open.cell->cell;
    ++header.pieces;
    header.last_cells = cells;
    const std::uint32_t piece = std::min(left, capacity - open.bytes);
    left -= piece;
    open.bytes += piece;
    if (index == cells) {
      header.packets.push(packet);
      open.cell->flags.holds_packets = true;
    }
    if (open.bytes == capacity || header.pieces == kMostPieces) close(cycle, open);
  }
}

void CellIngress::send_turn(Cycle cycle, Flow& flow) {
  flow.asked = flow.wanted;
  flow.asked_bytes = flow.wanted_bytes;
  OpenCell open;
  for (std::uint32_t bytes = 0; flow.can_send() && bytes < port_->profile.grant_bytes; cut(cycle, flow, open))
    bytes += flow.queue.front()->wire_bytes;
  if (open.cell != nullptr) close(cycle, open);
}

void CellIngress::step(Cycle cycle) {
  for (Vc vc = 0; Ring<GpuId> & ready : ready_) {
    while (!ready.empty() && port_->host->has_room(vc)) {
      const GpuId dst = ready.pop();
      Flow& flow = flows_.at(key_of(dst, vc));
      send_turn(cycle, flow);
      if (flow.can_send()) ready.push(dst);
    }
    ++vc;
  }
}

bool CellIngress::can_send() const {
  for (std::size_t vc = 0; vc < ready_.size(); ++vc) {
    if (!ready_[vc].empty() && port_->host->has_room(static_cast<Vc>(vc))) return true;
  }
  return false;
}

}  // namespace flitwise
