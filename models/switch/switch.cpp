#include "models/switch/switch.h"

#include <algorithm>
#include <utility>

#include "models/switch/core_sizes.h"
#include "models/switch/crossbar_core.h"

namespace flitwise {
namespace {

double fastest_gbyte_per_s(const std::vector<const PhyProfile*>& phys) {
  double fastest = 0;
  for (const PhyProfile* phy : phys) {
    fastest = std::max(fastest, phy->timing.slot_bytes / to_ns(phy->timing.slot.period()));
  }
  return fastest;
}

}  // namespace

Switch::Switch(const sc_core::sc_module_name& name, const SwitchConfig& config,
               const std::vector<const PhyProfile*>& phys, const std::vector<const LinkProfile*>& links,
               const Routing& routing, const ChipContext& context)
    : Chip(name, Clock::from_ghz(config.clock_ghz), phys.size()),
      phy("phy", phys, context.seed),
      link("link", links, agenda(), output_queue_flits(config, links), context),
      cells_(context.cells != nullptr && context.cells->edge == CellEdgePlace::kSwitch
                 ? std::make_unique<SwitchCellEdges>(routing.gpu_at, agenda().clock(),
                                                     *link.service.operator->(), context)
                 : nullptr),
      routing_(PortChooser(routing, context.seed, this->name()), agenda().clock(),
               from_ns(config.pipeline_ns), inner_link(), context.loss_reporter(agenda().clock())),
      core_(make_core({.config = config,
                       .radix = static_cast<unsigned>(phys.size()),
                       .vcs = context.vcs,
                       .longest_flits = links.front()->longest_flits,
                       .clock = agenda().clock(),
                       .pipeline = routing_.delay(),
                       .gbyte_per_s = fastest_gbyte_per_s(phys),
                       .spans = context.spans,
                       .link = &inner_link()})) {
  link.phy(phy.service);
  link.client(cells_ ? static_cast<LinkClient&>(*cells_) : routing_);
  if (cells_) cells_->feed(routing_);
  routing_.chooser().watch(*this);
  if (context.groups == nullptr) return;
  const ReductionUnit::Neighbours neighbours{&inner_link(), &routing_.chooser(), routing_.delay()};
  reduction_ = std::make_unique<ReductionUnit>(config, routing.gpu_at, agenda().clock(), neighbours, context);
  routing_.divert_groups_to(*reduction_);
}

void Switch::take_loss(Time now, const Loss& loss) {
  cycle_ = agenda().clock().ceil(now);
  if (loss.header.flags.is_cell) {
    cells_->take_loss(cycle_, loss.header);
  } else {
    reduction_->take_loss(cycle_, loss.header);
  }
}

void Switch::add_to(CellEdge::Stats& sum) const {
  if (cells_) cells_->add_to(sum);
}

void Switch::add_to(ReductionUnit::Stats& sum) const {
  if (reduction_) reduction_->add_to(sum);
}

void Switch::attach(LockstepPort<IslipAllocator>* lockstep) {
  dynamic_cast<CrossbarCore&>(*core_).attach(lockstep);
}

CrossbarTaps& Switch::taps() { return dynamic_cast<CrossbarCore&>(*core_).taps(); }

void Switch::warm_traffic(Time until) {
  const Cycle end = agenda().clock().ceil(until);
  routing_.warm(end);
  const std::uint32_t frames = link.recent_frames();
  if (frames == 0) return;
  link.warm();
  phy.warm();
  core_->warm();
  phy.warm_wires(frames);
  link.warm_traffic(end, frames);
}

void Switch::advance(Time until) {
  run_cycles(until, [this](Cycle cycle) {
    cycle_ = cycle;
    if (cells_) cells_->copy_room();
    link.receive(cycle);
    routing_.step(cycle, *core_);
    // Who has the first claim on the send queues varies without a period, so that neither side starves.
    const bool reduces_first = reduction_ && mix(cycle) % 2 == 0;
    if (reduces_first) reduction_->step(cycle);
    core_->step(cycle);
    if (reduction_ && !reduces_first) reduction_->step(cycle);
    if (cells_) cells_->step(cycle);
    link.transmit(cycle);
    if (cells_) cells_->copy_room();
    return std::max(cycle + 1,
                    std::min({link.next_event(cycle), routing_.next_event(), core_->next_event(cycle),
                              cells_ ? cells_->next_event(cycle) : kNever,
                              reduction_ ? reduction_->next_event(cycle) : kNever}));
  });
}

}  // namespace flitwise
