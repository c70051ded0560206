#include "models/transaction/cell_ingress.h"

#include <algorithm>

namespace flitwise {

void CellIngress::ask(Cycle cycle, Flow& flow) {
  if (flow.asked != flow.sent && flow.wanted_bytes - flow.asked_bytes < 2ULL * port_->profile.grant_bytes)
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
  Flow& flow = flows_[key_of(packet->dst, packet->vc)];
  flow.queue.push(packet);
  ++flow.wanted;
  const CellProfile& profile = port_->profile;
  const auto on_wire = [&](std::uint32_t payload) {
    return std::max(1U,
                    ceil_div(payload + profile.header_bytes + profile.overhead_bytes, profile.slot_bytes)) *
           profile.slot_bytes;
  };
  const std::uint32_t full_cells = cells_of(*packet) - 1;
  flow.wanted_bytes += (full_cells * on_wire(profile.payload_bytes)) +
                       on_wire(packet->wire_bytes - (full_cells * profile.payload_bytes));
  ask(cycle, flow);
}

void CellIngress::cut(Cycle cycle, Flow& flow) {
  Packet* const packet = flow.queue.pop();
  const std::uint32_t sequence = flow.sent++;
  flow.asked = flow.wanted;
  flow.asked_bytes = flow.wanted_bytes;
  packet->mark(grant_span_, port_->clock.edge(cycle));
  // The last cell takes the packet with it, and may be dropped at once.
  const Packet header = *packet;
  const std::uint32_t cells = cells_of(header);
  for (std::uint32_t index = 0, left = header.wire_bytes; index < cells; ++index) {
    const std::uint32_t payload = std::min(left, port_->profile.payload_bytes);
    left -= payload;
    Packet* const cell = port_->make_cell(cycle, header.dst, header.vc, payload);
    cell->flags.is_last_cell = index + 1 == cells;
    cell->cell = {.packet = packet,
                  .wanted_bytes = flow.asked_bytes,
                  .cells = cells,
                  .wanted_packets = flow.asked,
                  .sequence = sequence};
    port_->host->spray(cycle, cell);
  }
  stats_.cells += cells;
  port_->host->dequeued(cycle, header);
}

void CellIngress::take_grant(Cycle cycle, const Packet& grant) {
  Flow& flow = flows_.at(key_of(grant.src, grant.control.flow_vc));
  while (is_later(grant.control.packets, flow.sent)) cut(cycle, flow);
}

}  // namespace flitwise
