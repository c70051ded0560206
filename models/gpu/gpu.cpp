#include "models/gpu/gpu.h"

#include <algorithm>
#include <utility>

namespace flitwise {

Gpu::Gpu(const sc_core::sc_module_name& name, const Config& config,
         const std::vector<const PhyProfile*>& phys, const std::vector<const LinkProfile*>& links,
         Routing routing, const ChipContext& context)
    : Chip(name, Clock::from_ghz(config.gpu.clock_ghz), phys.size()),
      phy("phy", phys, context.seed),
      link("link", links, agenda(), config.transaction.queue_flits, context, config.packet),
      transaction("transaction", config.id, config.transaction, config.packet, std::move(routing),
                  agenda().clock(), context),
      service_(transaction.service.operator->()),
      issue_(config.gpu, agenda().clock(), context),
      memory_(config.gpu, agenda().clock(), *context.spans) {
  link.phy(phy.service);
  if (context.cells != nullptr && context.cells->edge == CellEdgePlace::kGpu) {
    const GpuCellEdge::Neighbours neighbours{link.service.operator->(), transaction.link_client.operator->(),
                                             &transaction.chooser()};
    cells_ = std::make_unique<GpuCellEdge>(config.id, phys.size(), agenda().clock(), neighbours, context);
    link.client(*cells_);
    transaction.link(*cells_);
    issue_.set_gate(*cells_);
  } else if (config.forwards) {
    const Forwarder::Neighbours neighbours{link.service.operator->(), transaction.link_client.operator->(),
                                           &transaction.chooser()};
    forwarder_ = std::make_unique<Forwarder>(config.id, phys.size(), from_ns(config.gpu.forward_ns),
                                             agenda().clock(), neighbours, context);
    link.client(*forwarder_);
    transaction.link(link.service);
  } else {
    link.client(transaction.link_client);
    transaction.link(link.service);
  }
  transaction.chooser().watch(*this);
  transaction.initiator(issue_);
  transaction.target(static_cast<TransactionTarget&>(*this));
}

void Gpu::add_stream(Workload& workload) {
  issue_.add_stream(workload);
  look_again();
}

void Gpu::look_again() {
  issue_.look_again();
  if (const Cycle next = issue_.next_event(-1, false); next != kNever) agenda().wake_by(next);
}

void Gpu::take_back(Packet* packet, Time done) {
  memory_.take_back(packet, done);
  agenda().wake_by(memory_.next_event());
}

void Gpu::serve(Cycle cycle, Packet* request) {
  const Time done = memory_.serve(cycle, request);
  if (request->carries_payload() && !request->counts_at_source() && issue_.has_stream(request->stream)) {
    issue_.workload(request->stream)
        .delivered(done == kNever ? agenda().clock().edge(cycle) : done, request->bytes);
  }
}

void Gpu::take_loss(Time now, const Loss& loss) {
  cycle_ = agenda().clock().ceil(now);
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
  preload(&service_, this + 1);
  transaction.warm();
  phy.warm();
  link.warm();
}

void Gpu::warm_traffic(Time until) {
  const Cycle end = agenda().clock().ceil(until);
  memory_.warm(end);
  const std::uint32_t frames = link.recent_frames();
  if (frames == 0) return;
  phy.warm_wires(frames);
  link.warm_traffic(end, frames);
}

// `InTransit`: there is a forwarder or a cell edge.
template <bool InTransit>
inline Cycle Gpu::step(Cycle cycle) {
  cycle_ = cycle;
  link.receive(cycle);
  // Who has the first claim on the send queues varies without a period, so that neither side starves.
  const bool transit_first = InTransit && forwarder_ && mix(cycle) % 2 == 0;
  if (transit_first) forwarder_->step(cycle);
  if (memory_.next_event() <= cycle) memory_.step(cycle, *service_);
  transaction.step(cycle);
  issue_.step(cycle, *service_);
  if (InTransit && forwarder_ && !transit_first) forwarder_->step(cycle);
  if (InTransit && cells_) cells_->edge.egress.step(cycle);
  link.transmit(cycle);
  const Cycle issue =
      issue_.has_jobs() ? issue_.next_event(cycle, transaction.can_request()) : issue_.next_due();
  Cycle next = std::min({link.next_event(cycle), memory_.next_event(), transaction.next_event(cycle), issue});
  if (InTransit && cells_) next = std::min(next, cells_->edge.egress.next_event());
  if (InTransit && forwarder_) next = std::min(next, forwarder_->next_event(cycle));
  return std::max(cycle + 1, next);
}

void Gpu::advance(Time until) {
  if (cells_ || forwarder_) {
    run_cycles(until, [this](Cycle cycle) { return step<true>(cycle); });
  } else {
    run_cycles(until, [this](Cycle cycle) { return step<false>(cycle); });
  }
}

}  // namespace flitwise
