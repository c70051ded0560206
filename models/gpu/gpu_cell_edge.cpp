#include "models/gpu/gpu_cell_edge.h"

#include <algorithm>

namespace flitwise {
namespace {

// So that a few congested destinations leave room for the others.
constexpr unsigned kFullQueues = 4;

}  // namespace

GpuCellEdge::GpuCellEdge(GpuId gpu, unsigned ports, Clock clock, Neighbours neighbours,
                         const ChipContext& context)
    : edge(gpu, clock, *this, context, *context.cells),
      next_(neighbours),
      losses_(context.loss_reporter(clock)),
      classes_(context.classes),
      room_(context.vcs, ports),
      queued_(context.vcs) {
  for (unsigned vc = 0; vc < context.vcs; ++vc) count_queued(static_cast<Vc>(vc), 0);
}

void GpuCellEdge::count_queued(Vc vc, int change) {
  queued_[vc] += change;
  const bool has_room = static_cast<unsigned>(queued_[vc]) < kFullQueues * edge.profile().queue_packets;
  std::fill(room_[vc].begin(), room_[vc].end(), has_room ? ~Word{0} : 0);
}

bool GpuCellEdge::is_open(GpuId dst, TrafficClass traffic_class) const {
  std::uint32_t queued = 0;
  for (Vc vc = 0; vc < edge.profile().control_vc; vc += 2) {
    if (classes_.of_channel.at(vc) == traffic_class) queued += edge.ingress.queued(dst, vc);
  }
  return queued < edge.profile().queue_packets;
}

void GpuCellEdge::submit(Cycle cycle, Port port, Packet* packet) {
  if (!CellEdge::needs_cells(*packet)) {
    next_.link->submit(cycle, port, packet);
    return;
  }
  count_queued(packet->vc, 1);
  edge.ingress.enqueue(cycle, packet);
}

void GpuCellEdge::dequeued(Cycle /*cycle*/, const Packet& packet) {
  count_queued(packet.vc, -1);
  has_dequeued_ = true;
}

void GpuCellEdge::spray(Cycle cycle, Packet* cell) {
  if (const Port port = next_.router->choose(*cell); port != kNoPort) {
    next_.link->submit(cycle, port, cell);
  } else {
    losses_.discard(cycle, cell);
  }
}

void GpuCellEdge::receive(Cycle cycle, Packet* packet) {
  if (!packet->flags.is_cell) {
    next_.transaction->receive(cycle, packet);
    return;
  }
  next_.link->release(cycle, packet->input, packet->vc, packet->flits);
  edge.receive(cycle, packet);
}

// No port: the packet is in the reassembly buffer.
void GpuCellEdge::deliver(Cycle cycle, Packet* packet) {
  packet->input = kNoPort;
  next_.transaction->receive(cycle, packet);
}

void GpuCellEdge::release(Cycle cycle, Port port, Vc vc, unsigned flits) {
  if (port == kNoPort) {
    edge.egress.free_packet(vc);
  } else {
    next_.link->release(cycle, port, vc, flits);
  }
}

}  // namespace flitwise
