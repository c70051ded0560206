#include "testbench/results/pressure.h"

#include "models/base/random.h"

namespace flitwise {
namespace {

constexpr Time kLooksOfASpan = 64;
constexpr Time kShortestGap = 100 * kNanosecond;
constexpr unsigned kLeastBusyLooks = 8;

}  // namespace

PressureWatch::PressureWatch(Fabric& fabric, Kernels kernels, Time now, Time end)
    : fabric_(&fabric), kernels_(std::move(kernels)), start_(now), end_(end), last_look_(now) {
  for (ChipId chip = 0; chip < fabric.topology().chips(); ++chip) {
    first_counts_.push_back(counts_of(chip, now));
    sums_.push_back({.ports = std::vector<Pressure::PortSide>(fabric.topology().ports(chip).size())});
    frames_ += fabric.link_of(chip).frames_sent();
  }
  plan_look();
}

// The gaps vary, so that they keep step with no round trip. In a run of unknown length they grow with it.
void PressureWatch::plan_look() {
  const Time span = end_ != kNever ? end_ - start_ : std::max(2 * (last_look_ - start_), 4 * kMicrosecond);
  const Time gap = std::max(kShortestGap, span / kLooksOfASpan);
  next_look_ = last_look_ + (gap / 2) + static_cast<Time>(scale(++looks_ * kGoldenStep, gap));
}

PressureWatch::ChipCounts PressureWatch::counts_of(ChipId chip, Time now) const {
  ChipCounts counts;
  const LinkLayer& link = fabric_->link_of(chip);
  for (Port port = 0; port < static_cast<Port>(fabric_->topology().ports(chip).size()); ++port)
    counts.ports.push_back({link.busy_time(port, now), link.wire_use(port)});
  if (fabric_->topology().is_nic(chip)) {
    counts.messages = fabric_->nic(chip).messages_busy(now);
    return counts;
  }
  if (fabric_->topology().is_switch(chip)) {
    const ReductionUnit* const unit = fabric_->switch_at(chip - fabric_->topology().gpus()).reduction();
    counts.adders = unit != nullptr ? unit->adders_busy(now) : 0;
    return counts;
  }
  const Gpu& gpu = fabric_->gpu(chip);
  for (const bool copies : {false, true}) {
    const EnginePace& pace = gpu.issue_unit().pace(copies);
    counts.engines.at(copies ? 1 : 0) = {pace.busy - std::max<Time>(0, pace.free_at - now), pace.writing};
  }
  counts.memory = gpu.memory_unit().busy_times(now);
  if (const IoDie* const die = gpu.io_die()) counts.die_link = die->busy_time(now);
  return counts;
}

void PressureWatch::look(Time now) {
  const Topology& topology = fabric_->topology();
  const double weight = to_ns(now - std::exchange(last_look_, now));
  plan_look();
  std::uint64_t frames = 0;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) frames += fabric_->link_of(chip).frames_sent();
  // A run of set length offers traffic throughout.
  if (std::exchange(frames_, frames) == frames && end_ == kNever && !was_blocked_) return;
  was_blocked_ = false;
  ++busy_looks_;
  active_ns_ += weight;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    if (fabric_->link_of(chip).frames_sent() == 0 && !topology.is_gpu(chip)) continue;
    look_at_ports(chip, weight);
    if (topology.is_gpu(chip)) look_at_gpu(chip, now, weight);
    if (topology.is_switch(chip)) look_at_switch(chip, weight);
  }
}

void PressureWatch::look_at_ports(ChipId chip, double weight) {
  for (Port index = 0; const Topology::Peer& peer : fabric_->topology().ports(chip)) {
    const LinkPort& port = fabric_->link_of(chip).port(index);
    Pressure::PortSide& sum = sums_[chip].ports[index++];
    bool is_starved = false;
    for_each_bit(port.waiting, 0,
                 [&](unsigned vc) { is_starved = is_starved || !LinkFlowControl::can_send(port, vc); });
    const bool is_held = (port.waiting != 0 || port.framer.busy()) && port.sender.room() == 0;
    sum.starved += is_starved && !is_held ? weight : 0;
    sum.replay += is_held ? weight : 0;
    was_blocked_ = was_blocked_ || is_starved || is_held;
    for (const LinkChannel& channel : port.all_channels())
      sums_[peer.chip].ports[peer.port].held_ns += weight * channel.buffer.eval().occupancy;
  }
}

// Those keep their places at the target, but are not what the places are short for.
bool PressureWatch::has_responses_waiting(GpuId gpu) const {
  for (Port port = 0; port < static_cast<Port>(fabric_->topology().ports(gpu).size()); ++port) {
    for (Vc vc = 1; vc < static_cast<Vc>(fabric_->link_of(gpu).port(port).all_channels().size()); vc += 2) {
      if (fabric_->gpu(gpu).transaction.backlog(port, vc) != 0) return true;
    }
  }
  return false;
}

void PressureWatch::look_at_gpu(GpuId gpu, Time now, double weight) {
  Gpu& chip = fabric_->gpu(gpu);
  Pressure::ChipSide& sum = sums_[gpu];
  for (const bool copies : {false, true}) {
    const IssueUnit::Hold hold = chip.issue_unit().hold(copies);
    sum.engines.at(copies ? 1 : 0).holds.at(static_cast<std::size_t>(hold)) += weight;
    was_blocked_ = was_blocked_ || hold != IssueUnit::Hold::kNone;
  }
  sum.atomics += chip.memory_unit().has_atomics_waiting(now) ? weight : 0;
  sum.target += chip.transaction.lacks_services() && !has_responses_waiting(gpu) ? weight : 0;
  if (const IoDie* const die = chip.io_die()) sum.die_credits += die->lacks_credits() ? weight : 0;
  if (const CellEdge* const edge = chip.cell_edge())
    sum.grants += edge->ingress.waits_for_grants() ? weight : 0;
  const KernelLoad load = kernels_(gpu, now);
  if (load.copying + load.held == 0) return;
  was_blocked_ = true;
  sum.channels += weight * load.copying / (load.copying + load.held);
  sum.windows += weight * load.held / (load.copying + load.held);
  if (load.copying != 0) sum.channel_setting = load.setting;
}

void PressureWatch::look_at_switch(ChipId chip, double weight) {
  Switch& its_switch = fabric_->switch_at(chip - fabric_->topology().gpus());
  if (const ReductionUnit* const unit = its_switch.reduction())
    sums_[chip].entries += unit->lacks_entries() ? weight : 0;
  for (Port port = 0; fabric_->config().has_cells() && port < sums_[chip].ports.size(); ++port) {
    if (const CellEdge* const edge = its_switch.cell_edge(port))
      sums_[edge->gpu()].grants +=
          edge->ingress.waits_for_grants()
              ? weight / static_cast<double>(fabric_->topology().ports(edge->gpu()).size())
              : 0;
  }
}

void PressureWatch::add_rates(ChipId chip, Time now, Pressure::ChipSide& side) const {
  const ChipCounts& first = first_counts_[chip];
  const ChipCounts last = counts_of(chip, now);
  // What came after the last look counts as active.
  const double span = active_ns_ + (end_ != kNever ? to_ns(now - last_look_) : 0);
  const auto share = [&](Time from, Time to) { return std::min(1.0, to_ns(to - from) / span); };
  for (Port index = 0; Pressure::PortSide & port : side.ports) {
    const LinkProfile& link = *fabric_->link_of(chip).port(index).profile;
    const PortCounts& from = first.ports[index];
    const PortCounts& to = last.ports[index++];
    const auto bytes = static_cast<double>(to.use.bytes - from.use.bytes);
    const auto packets = static_cast<double>(to.use.packets - from.use.packets);
    const double slot_ns = to_ns(link.timing.slot.period());
    port.wire = share(from.busy, to.busy);
    port.replaying = share(from.use.replays, to.use.replays);
    if (link.frame_capacity != Framer::kOnePacket) {
      const double filled = bytes / link.frame_capacity * slot_ns / span;
      port.wire = std::min(port.wire, filled + port.replaying);
    }
    port.starved /= active_ns_;
    port.replay /= active_ns_;
    // By Little's law.
    port.held_ns *= span / active_ns_ / std::max(1.0, static_cast<double>(to.use.flits - from.use.flits));
    port.packet_ns = bytes / std::max(1.0, packets) / link.timing.slot_bytes * slot_ns;
  }
  for (std::size_t i = 0; i < side.engines.size(); ++i) {
    side.engines.at(i).busy = share(first.engines.at(i)[0], last.engines.at(i)[0]);
    side.engines.at(i).writing = share(first.engines.at(i)[1], last.engines.at(i)[1]);
  }
  for (std::size_t i = 0; i < last.memory.size(); ++i)
    side.memory = std::max(side.memory, share(first.memory[i], last.memory[i]));
  side.adders = share(first.adders, last.adders);
  side.die_link = share(first.die_link, last.die_link);
  side.messages = share(first.messages, last.messages);
}

std::optional<Pressure> PressureWatch::conclude(Time now) const {
  if (busy_looks_ < kLeastBusyLooks) return std::nullopt;
  Pressure pressure{active_ns_ / to_ns(last_look_ - start_), sums_};
  for (ChipId chip = 0; Pressure::ChipSide & side : pressure.chips) {
    add_rates(chip++, now, side);
    for (double* const sum : {&side.atomics, &side.target, &side.grants, &side.channels, &side.windows,
                              &side.entries, &side.die_credits})
      *sum /= active_ns_;
    for (Pressure::Engine& engine : side.engines) {
      for (double& sum : engine.holds) sum /= active_ns_;
    }
  }
  return pressure;
}

}  // namespace flitwise
