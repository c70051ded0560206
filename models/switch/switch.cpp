#include "models/switch/switch.h"

#include <algorithm>
#include <utility>

#include "models/base/random.h"
#include "models/switch/core_sizes.h"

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

Switch::Switch(SwitchDescription description, const ChipContext& context)
    : Chip(description.chip,
           {Clock::from_ghz(description.config.clock_ghz),
            output_queue_flits(description.config, description.chip.links()),
            {},
            ""},
           context),
      cells_(context.cells != nullptr && context.cells->edge == CellEdgePlace::kSwitch
                 ? std::make_unique<SwitchCellEdges>(description.chip.routing.gpu_at, clock(), link, context)
                 : nullptr),
      routing_(router, link, inner_link(), clock(), from_ns(description.config.pipeline_ns), context),
      core_(make_core({.config = description.config,
                       .radix = static_cast<unsigned>(description.chip.ports.size()),
                       .vcs = context.vcs,
                       .longest_flits = description.chip.ports.front()->link.longest_flits,
                       .clock = clock(),
                       .pipeline = routing_.delay(),
                       .gbyte_per_s = fastest_gbyte_per_s(description.chip.phys()),
                       .spans = context.spans,
                       .link = &inner_link(),
                       .policies = context.policies,
                       .chip = name(),
                       .seed = Random(context.seed, context.path(name()) + ".allocator")(),
                       .classes = context.classes})) {
  link.receiver.connect(cells_ ? static_cast<LinkClient&>(*cells_) : routing_);
  set_forwarding(description.config.forwarding);
  if (cells_) cells_->feed(routing_);
  if (context.groups == nullptr || description.config.reduction_entries == 0) return;
  const ReductionUnit::Neighbours neighbours{&inner_link(), &router, routing_.delay()};
  reduction_ = std::make_unique<ReductionUnit>(description.config, description.chip.routing.gpu_at,
                                               std::move(description.tree), clock(), neighbours, context);
}

void Switch::take_loss(Time now, const Loss& loss) {
  cycle_ = clock().ceil(now);
  if (loss.header.flags.is_cell) {
    cells_->take_loss(cycle_, loss.header);
  } else if (reduction_) {
    reduction_->take_loss(cycle_, loss.header);
  }
}

void Switch::add_to(CellEdge::Stats& sum) const {
  if (cells_) cells_->add_to(sum);
}

void Switch::add_to(ReductionUnit::Stats& sum) const {
  if (reduction_) reduction_->add_to(sum);
}

void Switch::warm_traffic(Time until) {
  const Cycle end = clock().ceil(until);
  routing_.warm(end);
  const std::uint32_t frames = link.recent_frames();
  if (frames == 0) return;
  warm_ports();
  core_->warm();
  warm_wires(end, frames);
}

void Switch::advance(Time until) {
  run_cycles(until, [this](Cycle cycle) {
    if (cells_) cells_->copy_room();
    receive_frames(cycle);
    routing_.step(
        cycle,
        [&](Packet* packet) {
          return is_for_group(packet->kind) && reduction_ && reduction_->take(cycle, packet);
        },
        [&](Packet* packet, Port output, Vc vc) { core_->accept(packet, output, vc); });
    // Who has the first claim on the send queues varies without a period, so that neither side starves.
    const bool reduces_first = reduction_ && mix(cycle) % 2 == 0;
    if (reduces_first) reduction_->step(cycle);
    core_->step(cycle);
    if (reduction_ && !reduces_first) reduction_->step(cycle);
    if (cells_) cells_->step(cycle);
    transmit_frames(cycle);
    if (cells_) cells_->copy_room();
    return std::max(cycle + 1,
                    std::min({next_port_event(cycle), routing_.next_event(), core_->next_event(cycle),
                              cells_ ? cells_->next_event(cycle) : kNever,
                              reduction_ ? reduction_->next_event(cycle) : kNever}));
  });
}

}  // namespace flitwise
