#include "testbench/results/limit.h"

#include <fmt/format.h>

#include "models/switch/core_sizes.h"
#include "testbench/results/line_rate.h"

namespace flitwise {
namespace {

constexpr double kFull = 0.96;         // of something that has a rate
constexpr double kBusy = 0.6;          // likewise, in a job that stops and goes
constexpr double kExhausted = 0.5;     // of something that is taken and given back
constexpr double kBackedUp = 0.25;     // a wait in a receive buffer, over the round trip of its credits
constexpr double kLeastStall = 0.1;    // of the time
constexpr double kLeastActive = 0.25;  // of a run

class LimitSearch {
 public:
  LimitSearch(const Fabric& fabric, const Pressure& pressure, Demand demand)
      : fabric_(&fabric),
        config_(&fabric.config()),
        topology_(&fabric.topology()),
        pressure_(&pressure),
        is_saturated_(demand == Demand::kOverload),
        is_in_doubt_(demand == Demand::kDoubtful) {}

  // From the far end of a packet's way back to its source. Each step names only what the earlier ones cannot
  // have caused.
  std::optional<Limit> find() {
    using Step = void (LimitSearch::*)(ChipId);
    const std::initializer_list<std::pair<Step, double>> steps{
        {&LimitSearch::rates, kFull},
        {&LimitSearch::channels, 0.9},
        {&LimitSearch::links, kExhausted},
        {&LimitSearch::targets, kExhausted},
        {&LimitSearch::rates, is_saturated_ ? 0.9 : 0.85},
        {&LimitSearch::cores, kBackedUp},
        {&LimitSearch::grants, kExhausted},
        {&LimitSearch::requests, kExhausted},
        {&LimitSearch::channels, kBusy},
        {&LimitSearch::windows, kExhausted},
        {&LimitSearch::rates, kBusy}};
    for (const auto& [step, least] : steps) {
      // A job that mostly waits for its launch gains little from what is merely busy.
      if (least == kBusy && pressure_->active < kBusy) continue;
      most_ = least;
      for (ChipId chip = 0; chip < topology_->chips(); ++chip) (this->*step)(chip);
      if (limit_ || is_in_doubt_) break;
    }
    return limit_;
  }

 private:
  const Pressure::ChipSide& at(ChipId chip) const { return pressure_->chips[chip]; }
  const Topology::Peer& peer(ChipId chip, Port port) const { return topology_->ports(chip)[port]; }

  // The fullest counts, and of equals the first.
  bool beats(double fullness) {
    if (fullness <= most_) return false;
    most_ = fullness + 1e-3;
    return true;
  }
  void suspect(ChipId chip, double share, const char* resource, std::string_view setting, const char* state) {
    if (beats(share))
      limit_ = {resource, topology_->name(chip), of_switch(chip, setting), evidence(share, state)};
  }
  static std::string evidence(double share, const char* state) {
    return fmt::format("{} {:.0f}% of the time", state, 100 * share);
  }
  void name_link(ChipId chip, Port port, const char* resource, const char* key, std::string why) {
    const Topology::Peer& far = peer(chip, port);
    limit_ = {resource,
              fmt::format("{}.{} to {}.{}", topology_->name(chip), port, topology_->name(far.chip), far.port),
              config_->topology.prefix_of(far.tier) + key, std::move(why)};
  }

  // How much of a wire's idle time a stall explains.
  static double explained(const Pressure::PortSide& port, double stalled) {
    constexpr double kLeastIdle = 0.015;

    return 1 - port.wire < kLeastIdle || stalled < kLeastStall ? 0 : std::min(1.0, stalled / (1 - port.wire));
  }
  static bool is_full(const Pressure::PortSide& port) {
    return port.wire > kFull || explained(port, port.starved + port.replay) > kExhausted;
  }
  double idle_ns_in(ChipId chip) const {
    if (topology_->is_switch(chip)) return idle_delay_ns(fabric_->switch_config(chip));
    if (topology_->is_nic(chip)) return config_->nic.delay_ns;
    return topology_->gpus_forward() ? config_->gpu.forward_ns : 0;
  }
  // The key of a switch's own tier.
  std::string of_switch(ChipId chip, std::string_view setting) const {
    return setting.starts_with("switch.")
               ? config_->topology.prefix_of(static_cast<int>(topology_->tier_of(chip))) +
                     std::string(setting)
               : std::string(setting);
  }
  // What a port's packets wait at its peer, beyond the time that an idle chip keeps them.
  double backlog(ChipId chip, Port port) const {
    const Pressure::PortSide& side = at(chip).ports[port];
    const Topology::Peer& far = peer(chip, port);
    const double idle_ns = side.packet_ns + idle_ns_in(far.chip);
    return (side.held_ns - idle_ns) / (to_ns(fabric_->tiers()[far.tier].link.round_trip) + idle_ns);
  }

  // Of the wires that are full, such a one is the news.
  bool has_lost_lanes(ChipId chip, Port port) const {
    const Topology::Peer& far = peer(chip, port);
    return std::ranges::any_of(fabric_->faults(), [&](const Fault& fault) {
      return fault.kind == Fault::Kind::kLaneDown && ((fault.chip == chip && fault.port == port) ||
                                                      (fault.chip == far.chip && fault.port == far.port));
    });
  }

  void rates(ChipId chip) {
    const Pressure::ChipSide& side = at(chip);
    const GpuConfig& gpu = config_->gpu;
    suspect(chip, side.memory, "memory",
            topology_->is_memory_node(chip) ? "memory_node.memory_gbyte_per_s" : "gpu.memory_gbyte_per_s",
            "busy");
    suspect(chip, side.die_link, "the link between the dies", "io_die.gbyte_per_s", "busy");
    suspect(chip, side.messages, "the NIC's message rate", "nic.messages_per_us", "reached");
    suspect(chip, side.atomics, "atomics on one word", "gpu.atomic_ns", "queued");
    suspect(chip, side.adders, "the switch's adders", "switch.reduction_gbyte_per_s", "busy");
    for (const bool copies : {false, true}) {
      const Pressure::Engine& engine = side.engines.at(copies ? 1 : 0);
      const double own = copies ? gpu.copy_gbyte_per_s : gpu.compute_gbyte_per_s;
      suspect(chip, engine.busy, copies ? "the copy engine" : "the compute engine",
              2 * engine.writing > engine.busy && gpu.write_gbyte_per_s < own ? "gpu.write_gbyte_per_s"
              : copies                                                        ? "gpu.copy_gbyte_per_s"
                                                                              : "gpu.compute_gbyte_per_s",
              "busy");
    }
    for (Port port = 0; port < static_cast<Port>(side.ports.size()); ++port) {
      const Pressure::PortSide& own = side.ports[port];
      const bool waits_for_itself =
          explained(own, own.replay + (backlog(chip, port) < kBackedUp ? own.starved : 0)) > kExhausted;
      if (waits_for_itself || !beats(own.wire + (has_lost_lanes(chip, port) ? 1 - kFull : 0))) continue;
      if (own.replaying > kBackedUp) {
        name_link(chip, port, "replays after bit errors", "phy.ber", evidence(own.replaying, "on the wire"));
      } else {
        name_link(chip, port, "the wire", "phy.lanes", evidence(own.wire, "full"));
      }
    }
  }

  // Credits that come back late because the peer holds its packets are not short.
  void links(ChipId chip) {
    for (Port port = 0; port < static_cast<Port>(at(chip).ports.size()); ++port) {
      const Pressure::PortSide& own = at(chip).ports[port];
      const bool pauses = fabric_->tiers()[peer(chip, port).tier].link.pauses;
      const bool is_backed_up = backlog(chip, port) >= kBackedUp;
      const auto is_worst = [&](double stalled) {
        return explained(own, stalled) > kExhausted && beats(1 + stalled);
      };
      // A paused peer may refuse frames, which then stay in the replay buffer.
      if (!(pauses && is_backed_up) && is_worst(own.replay))
        name_link(chip, port, "the replay buffer", "link.replay_frames", evidence(own.replay, "full"));
      if (!is_backed_up && is_worst(own.starved)) {
        name_link(chip, port, pauses ? "the receive buffer's pauses" : "credits", "link.buffer_flits",
                  evidence(own.starved, pauses ? "in force" : "used up"));
      }
    }
  }

  void targets(ChipId chip) {
    suspect(chip, at(chip).target, "the target's places for requests", "transaction.target_requests",
            "all taken");
    if (at(chip).target < kExhausted)
      suspect(chip, at(chip).die_credits, "credits between the dies", "io_die.buffer_flits", "used up");
    // Entries are also held by packets that cannot leave, or wait for the adders.
    if (std::ranges::any_of(at(chip).ports,
                            [&](const auto& port) { return is_full(port) || port.wire > at(chip).entries; }))
      return;
    if (at(chip).entries > kExhausted && at(chip).adders > kExhausted)
      return suspect(chip, at(chip).adders, "the switch's adders", "switch.reduction_gbyte_per_s", "busy");
    suspect(chip, at(chip).entries, "the switch's reduction table", "switch.reduction_entries", "full");
  }

  void cores(ChipId chip) {
    // Requests that wait for a reduction entry back the inputs up too.
    if (!topology_->is_switch(chip) || std::ranges::any_of(at(chip).ports, is_full) ||
        at(chip).adders > kBusy)
      return;
    double backlogs = 0;
    double weights = 0;
    double packet_ns = 0;
    double outputs = 0;
    double stalled = 0;
    for (Port port = 0; const Topology::Peer& far : topology_->ports(chip)) {
      const Pressure::PortSide& input = at(far.chip).ports[far.port];
      backlogs += input.wire * backlog(far.chip, far.port);
      packet_ns += input.wire * input.packet_ns;
      weights += input.wire;
      stalled = std::max(stalled, input.starved + input.replay);
      outputs = std::max(outputs, at(chip).ports[port++].wire);
    }
    // A burst that fits its buffer holds up no sender.
    if (weights == 0 || (!is_saturated_ && stalled < kLeastStall) || !beats(backlogs / weights)) return;
    const auto [resource, setting] = core_part(chip, packet_ns / weights);
    // A cell edge that waits for grants backs its switch's inputs up too.
    const auto awaits_grants = [](const Pressure::ChipSide& side) { return side.grants > kExhausted; };
    if (std::string_view(setting) == "switch.speedup" && config_->has_cells() &&
        !config_->has_cells_in_gpus() && std::ranges::any_of(pressure_->chips, awaits_grants))
      return;
    limit_ = {resource, topology_->name(chip), of_switch(chip, setting),
              fmt::format("with its inputs backed up and no output more than {:.0f}% full", 100 * outputs)};
  }

  // The buffer that is furthest below its automatic size, or else the paths.
  std::pair<const char*, const char*> core_part(ChipId chip, double packet_ns) const {
    const SwitchConfig& own = fabric_->switch_config(chip);
    if (packet_ns / own.speedup < 1 / own.clock_ghz) return {"the switch's core", "switch.clock_ghz"};
    SwitchConfig automatic = own;
    automatic.output_flits = automatic.row_flits = automatic.column_flits = automatic.pool_flits =
        std::nullopt;
    const std::vector<const LinkProfile*> links = link_profiles(*topology_, fabric_->tiers(), chip);
    const CoreSizes sizes(own, links.size(), links.front()->longest_flits);
    const CoreSizes enough(automatic, links.size(), links.front()->longest_flits);
    const auto share = [](double has, double needs) { return has / needs; };
    const auto [least, setting] = std::min<std::pair<double, const char*>>(
        {{share(output_queue_flits(own, links), output_queue_flits(automatic, links)), "switch.output_flits"},
         {share(sizes.row_flits, enough.row_flits), "switch.row_flits"},
         {share(sizes.column_flits, enough.column_flits), "switch.column_flits"},
         {share(sizes.pool_flits, enough.pool_flits), "switch.pool_flits"},
         {own.architecture == Architecture::kSharedBuffer && own.alpha < 1
              ? share(own.alpha * enough.pool_flits, enough.reserve_flits)
              : 1,
          "switch.alpha"}},
        [](const auto& a, const auto& b) { return a.first < b.first; });
    return least < 1 ? std::pair{"the switch's queues", setting}
                     : std::pair{"the switch's core", "switch.speedup"};
  }

  // A flow asks only for what it has queued.
  void grants(ChipId chip) {
    const CellProfile* const cells = fabric_->cells();
    const bool queues_less = cells != nullptr && cells->queue_packets < cells->reassembly_packets;
    suspect(chip, at(chip).grants, "grants", queues_less ? "cells.queue_packets" : "cells.reassembly_packets",
            "awaited");
  }

  static double held(const Pressure::Engine& engine, IssueUnit::Hold hold) {
    return engine.holds.at(static_cast<std::size_t>(hold));
  }
  void requests(ChipId chip) {
    for (const bool copies : {false, true}) {
      const Pressure::Engine& engine = at(chip).engines.at(copies ? 1 : 0);
      suspect(chip, held(engine, IssueUnit::Hold::kTags), "tags", "transaction.tags", "all in use");
      suspect(chip, held(engine, IssueUnit::Hold::kRequests),
              copies ? "the copy engine's requests" : "the compute engine's requests",
              copies ? "gpu.copy_requests" : "gpu.compute_requests", "all outstanding");
      if (std::ranges::none_of(at(chip).ports, [&](const auto& port) {
            return is_full(port) || (!is_saturated_ && port.wire > kBusy);
          }))
        suspect(chip, held(engine, IssueUnit::Hold::kQueues), "the send queues", "transaction.queue_flits",
                "full");
    }
  }

  void channels(ChipId chip) {
    suspect(chip, at(chip).channels, "a kernel's channels", at(chip).channel_setting, "copying");
  }
  void windows(ChipId chip) {
    suspect(chip, at(chip).windows, "the windows of a kernel's channels", "collective.window_bytes", "full");
  }

  const Fabric* fabric_;
  const SystemConfig* config_;
  const Topology* topology_;
  const Pressure* pressure_;
  bool is_saturated_;
  bool is_in_doubt_;  // so only what is full counts
  double most_ = 0;
  std::optional<Limit> limit_;
};

}  // namespace

std::string Limit::text() const {
  return fmt::format("The rate is limited by {} at {}, {}; {} {}.", resource, place, evidence,
                     setting.ends_with("_ns") || setting.ends_with(".ber") ? "lower" : "raise", setting);
}

std::optional<Limit> find_limit(const Fabric& fabric, const Pressure& pressure, Demand demand) {
  if (pressure.active < kLeastActive) return std::nullopt;
  return LimitSearch(fabric, pressure, demand).find();
}

}  // namespace flitwise
