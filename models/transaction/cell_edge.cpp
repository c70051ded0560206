#include "models/transaction/cell_edge.h"

namespace flitwise {

CellEdge::CellEdge(GpuId gpu, Clock clock, CellHost& host, const ChipContext& context,
                   const CellProfile& profile)
    : port_{.profile = profile,
            .gpu = gpu,
            .clock = clock,
            .host = &host,
            .packets = context.packets,
            .losses = context.loss_reporter(clock),
            .classes = context.classes},
      ingress(port_, context.spans->add(
                         {.order = profile.edge == CellEdgePlace::kGpu ? 3 : -1, .stages = {{"grant"}}})),
      egress(port_,
             context.spans->add(profile.edge == CellEdgePlace::kGpu
                                    ? Span{.site = Span::Site::kEnd, .order = -1, .stages = {{"reorder"}}}
                                    : Span{.site = Span::Site::kChip, .order = 8, .stages = {{"reorder"}}})) {
}

void CellEdge::take_control(Cycle cycle, const Packet& message) {
  if (message.control.kind == CellControl::Kind::kGrant) {
    ingress.take_grant(message);
  } else {
    egress.take_request(cycle, message);
  }
}

void CellEdge::receive(Cycle cycle, Packet* cell) {
  if (cell->vc == port_.profile.control_vc) {
    take_control(cycle, *cell);
  } else {
    egress.take_cell(cycle, *cell, false);
  }
  port_.packets->give_back(cell);
}

void CellEdge::take_loss(Cycle cycle, const Packet& cell) {
  if (cell.vc == port_.profile.control_vc) {
    take_control(cycle, cell);
  } else {
    egress.take_cell(cycle, cell, true);
  }
}

void CellEdge::add_to(Stats& sum) const {
  sum.cells += ingress.stats().cells;
  sum.requests += ingress.stats().requests;
  sum.grants += egress.stats().grants;
  sum.expired += egress.stats().expired;
  sum.peak_packets = std::max(sum.peak_packets, egress.stats().peak_packets);
  sum.limit_packets = port_.profile.reassembly_packets;
}

}  // namespace flitwise
