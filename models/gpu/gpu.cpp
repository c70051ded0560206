#include "models/gpu/gpu.h"

#include <algorithm>
#include <utility>

namespace flitwise {

Gpu::Gpu(GpuDescription description, const ChipContext& context)
    : Chip(description.chip,
           {Clock::from_ghz(description.gpu.clock_ghz),
            static_cast<unsigned>(description.transaction.queue_flits), description.packet, ".transaction"},
           context),
      transaction(description.id, description.transaction, description.packet, description.chip.routing,
                  router, description.chip.ports.size(), clock(), context),
      issue_(description.gpu, clock(), context),
      memory_(description.gpu, clock(), *context.spans) {
  const auto ports = static_cast<unsigned>(description.chip.ports.size());
  LinkClient* client = &transaction;
  if (context.cells != nullptr && context.cells->edge == CellEdgePlace::kGpu) {
    cells_ = std::make_unique<GpuCellEdge>(description.id, ports, clock(),
                                           GpuCellEdge::Neighbours{&link, &transaction, &router}, context);

    client = cells_.get();
  } else if (description.forwarding) {
    forwarder_ =
        std::make_unique<Forwarder>(description.id, ports, from_ns(description.gpu.forward_ns), clock(),
                                    Forwarder::Neighbours{&link, &transaction, &router}, context);
    client = forwarder_.get();
    set_forwarding(*description.forwarding);
  }
  has_transit_ = client != &transaction;
  link.receiver.connect(*client);
  transaction.connect(cells_ ? static_cast<LinkService&>(*cells_) : link, issue_, *this);
  issue_.connect(transaction, cells_.get());
}

void Gpu::add_stream(Workload& workload, TrafficClass traffic_class) {
  issue_.add_stream(workload, traffic_class);
  look_again();
}

void Gpu::look_again() {
  issue_.look_again();
  if (const Cycle next = issue_.next_due(); next != kNever) calendar().wake_by(next);
}

void Gpu::take_back(Packet* packet, Time done) {
  memory_.take_back(packet, done);
  calendar().wake_by(memory_.next_event());
}

void Gpu::serve(Cycle cycle, Packet* request) {
  const Time done = memory_.serve(cycle, request);
  if (request->carries_payload() && !request->counts_at_source() && issue_.has_stream(request->stream)) {
    issue_.workload(request->stream).delivered(done == kNever ? clock().edge(cycle) : done, request->bytes);
  }
}

unsigned Gpu::load(Port port, Vc vc) {
  return Chip::load(port, vc) + transaction.backlog(port, vc) +
         (forwarder_ ? forwarder_->backlog(port, vc) : 0);
}

void Gpu::take_loss(Time now, const Loss& loss) {
  cycle_ = clock().ceil(now);
  if (loss.header.flags.is_cell) {
    cells_->edge.take_loss(cycle_, loss.header);
  } else {
    transaction.take_loss(cycle_, loss);
  }
}

void Gpu::add_to(CellEdge::Stats& sum) const {
  if (cells_) cells_->edge.add_to(sum);
}

void Gpu::warm() const {
  preload(&cells_, this + 1);
  preload(&router, &router + 1);
  transaction.warm();
  warm_ports();
}

void Gpu::warm_traffic(Time until) {
  const Cycle end = clock().ceil(until);
  memory_.warm(end);
  if (const std::uint32_t frames = link.recent_frames(); frames != 0) warm_wires(end, frames);
}

[[gnu::always_inline]] inline Cycle Gpu::step(Cycle cycle) {
  receive_frames(cycle);
  // Who has the first claim on the send queues varies without a period, so that neither side starves.
  const bool has_transit = has_transit_;
  if (has_transit && forwarder_ && mix(cycle) % 2 == 0) forwarder_->step(cycle);
  if (memory_.next_event() <= cycle) memory_.step(cycle, transaction);
  transaction.step(cycle);
  issue_.step(cycle);
  if (has_transit) step_transit(cycle);
  transmit_frames(cycle);

  Cycle next = std::min({next_port_event(cycle), memory_.next_event(), transaction.next_event(cycle),
                         issue_.next_event(cycle)});
  if (has_transit) next = std::min(next, cells_ ? cells_->next_event(cycle) : forwarder_->next_event(cycle));
  return std::max(cycle + 1, next);
}

void Gpu::step_transit(Cycle cycle) {
  if (cells_) {
    cells_->step(cycle);
  } else if (mix(cycle) % 2 != 0) {
    forwarder_->step(cycle);
  }
}

void Gpu::advance(Time until) {
  run_cycles(until, [this](Cycle cycle) { return step(cycle); });
}

}  // namespace flitwise
