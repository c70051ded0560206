#include "models/gpu/gpu.h"

#include <algorithm>
#include <utility>

namespace flitwise {

Gpu::Gpu(GpuDescription description, const ChipContext& context)
    : Chip(description.chip,
           {Clock::from_ghz(description.gpu.clock_ghz),
            static_cast<unsigned>(description.transaction.queue_flits), description.packet, ".transaction",
            description.io_die ? IoDie::kPlace : ""},
           context),
      transaction(description.id, description.transaction, description.packet, description.chip.routing,
                  router, description.chip.ports.size(), clock(), context, description.reach),
      issue_(description.gpu, description.reach, description.memory_nodes, clock(), context),
      memory_(
          description.id < description.memory_nodes.first ? description.gpu : description.memory_nodes.config,
          clock(), *context.spans) {
  const auto ports = static_cast<unsigned>(description.chip.ports.size());
  // From the transaction layer towards the links.
  LinkClient* client = &transaction;
  if (description.io_die) {
    const IoDie::Description die{*description.io_die, description.packet, ports,
                                 static_cast<unsigned>(description.transaction.queue_flits)};
    io_die_ = std::make_unique<IoDie>(die, clock(), transaction, context);
    client = io_die_.get();
  }
  if (context.cells != nullptr && context.cells->edge == CellEdgePlace::kGpu) {
    cells_ = std::make_unique<GpuCellEdge>(description.id, ports, clock(),
                                           GpuCellEdge::Neighbours{&link, client, &router}, context);
    client = cells_.get();
  } else if (description.forwarding) {
    const Forwarder::Description forwarder{description.id, ports, from_ns(description.gpu.forward_ns),
                                           io_die_ ? IoDie::kPlace : ""};
    forwarder_ = std::make_unique<Forwarder>(forwarder, clock(),
                                             Forwarder::Neighbours{&link, client, &router}, context);
    client = forwarder_.get();
    set_forwarding(*description.forwarding);
  }
  has_transit_ = client != &transaction;
  link.receiver.connect(*client);
  LinkService& below = cells_ ? static_cast<LinkService&>(*cells_) : link;
  if (io_die_) io_die_->connect(below);
  transaction.connect(io_die_ ? *io_die_ : below, issue_, *this);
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
         (forwarder_ ? forwarder_->backlog(port, vc) : 0) + (io_die_ ? io_die_->backlog(port, vc) : 0);
}

unsigned Gpu::total_load(Port port) {
  unsigned sum = 0;
  for (Vc vc = 0; vc < link.port(port).vcs; ++vc) sum += load(port, vc);
  return sum;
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
  router.warm();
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
  const bool has_transit = has_transit_;
  if (has_transit) step_transit_early(cycle);
  if (memory_.next_event() <= cycle) memory_.step(cycle, transaction);
  transaction.step(cycle);
  issue_.step(cycle);
  if (has_transit) step_transit_late(cycle);
  transmit_frames(cycle);

  const Cycle in_transit = has_transit ? next_transit_event(cycle) : kNever;
  return std::max(cycle + 1, std::min({in_transit, next_port_event(cycle), memory_.next_event(),
                                       transaction.next_event(cycle), issue_.next_event(cycle)}));
}

// Who has the first claim on the send queues varies without a period, so that neither side starves.
void Gpu::step_transit_early(Cycle cycle) {
  if (io_die_) io_die_->step_inward(cycle);
  if (forwarder_ && mix(cycle) % 2 == 0) forwarder_->step(cycle);
}

void Gpu::step_transit_late(Cycle cycle) {
  if (io_die_) io_die_->step_outward(cycle);
  if (cells_) cells_->step(cycle);
  if (forwarder_ && mix(cycle) % 2 != 0) forwarder_->step(cycle);
}

Cycle Gpu::next_transit_event(Cycle cycle) {
  return std::min({io_die_ ? io_die_->next_event(cycle) : kNever, cells_ ? cells_->next_event(cycle) : kNever,
                   forwarder_ ? forwarder_->next_event(cycle) : kNever});
}

void Gpu::advance(Time until) {
  run_cycles(until, [this](Cycle cycle) { return step(cycle); });
}

}  // namespace flitwise
