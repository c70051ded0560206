#include "models/fabric/fabric.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "models/base/check.h"
#include "models/base/random.h"
#include "models/fabric/cell_profile.h"
#include "models/fabric/node_descriptions.h"

namespace flitwise {
namespace {

RoutePlan with_detours(RoutePlan plan, const SystemConfig& config, bool links_can_fail) {
  if (links_can_fail) plan.allow_detours(config);
  return plan;
}

void require_groups(const Groups& groups, const SystemConfig& config, const Topology& topology) {
  if (!groups.empty() && !config.can_reduce()) throw InputError(std::string(kReductionNeeds));
  if (groups.size() > kMaxGroups)
    throw InputError("switches take at most " + std::to_string(kMaxGroups) +
                     " groups; one across nodes counts for each");
  for (const std::vector<GpuId>& group : groups) {
    const auto [least, most] = std::ranges::minmax(group);
    if (topology.node_of(least) != topology.node_of(most)) {
      throw InputError("switches multicast and reduce within a node, but a group has " +
                       topology.name(least) + " and " + topology.name(most));
    }
  }
}

}  // namespace

Fabric::Fabric(const sc_core::sc_module_name& name, const SystemConfig& config, std::uint64_t seed,
               std::vector<Fault> faults, const Scheduling& scheduling, WorkloadFeatures features,
               std::optional<RoutePlan> plan)
    : sc_module(name),
      config_(config),
      topology_(config),
      tiers_(tier_profiles(config, spans_)),
      groups_(std::move(features.groups)),
      faults_(std::move(faults)),
      links_can_fail_(flitwise::links_can_fail(tiers_, faults_)),
      plan_(with_detours(plan ? std::move(*plan) : plan_routes(topology_, config), config, links_can_fail_)),
      cells_(cell_profile(config, topology_, plan_, tiers_)),
      marks_(config, tiers_, plan_, links_can_fail_, !groups_.empty()),
      request_timeout_(config.transaction.timeout_ns
                           ? from_ns(*config.transaction.timeout_ns)
                           : (cells_ ? 6 : 2) * idle_round_trip(config, tiers_, diameter())) {
  require_groups(groups_, config, topology_);
  if (topology_.chips() > Shard::kNodesInCache && !links_can_fail_ && !scheduling.window)
    sides_ = topology_.sides();
  make_shards(scheduling.threads, features.has_bytes);
  build_chips(seed);
  lay_cables();
  if (links_can_fail_) add_manager();
  schedule(scheduling, seed);
}

// A chip's work is taken to grow with its ports. Each chip, the largest first, joins the shard that is
// lightest on its side.
void Fabric::make_shards(unsigned threads, bool has_bytes) {
  const std::size_t count = std::min<std::size_t>(threads, topology_.chips());
  shards_.reserve(count);
  while (shards_.size() < count)
    shards_.emplace_back(PacketPool(marks_.of_packet, has_bytes ? config_.longest_line_bytes() : 0), count);

  std::vector<ChipId> chips(topology_.chips());
  std::iota(chips.begin(), chips.end(), 0);
  std::ranges::stable_sort(chips, std::greater(), [&](ChipId chip) { return topology_.ports(chip).size(); });
  shard_of_.resize(chips.size());
  std::vector<std::vector<std::size_t>> ports_by_side(2, std::vector<std::size_t>(count));
  for (const ChipId chip : chips) {
    std::vector<std::size_t>& ports = ports_by_side[side_of(chip)];
    shard_of_[chip] = std::ranges::min_element(ports) - ports.begin();
    ports[shard_of_[chip]] += topology_.ports(chip).size();
  }
}

void Fabric::build_chips(std::uint64_t seed) {
  ChipContext context{
      .seed = seed,
      .scope = name(),
      .policies = &config_.policies,
      .spans = &spans_,
      .vcs = link_vcs(),
      .classes = {config_.routing, plan_.vcs, plan_.all_layers(), config_.tiers.front().link.vc_weights},
      .cells = cells_ ? &*cells_ : nullptr,
      .groups = groups_.empty() ? nullptr : &groups_,
      .reduction_stuck_bits = config_.fault.reduction_stuck_bits,
      .request_timeout = request_timeout_};
  for (ChipId chip = 0; chip < topology_.chips(); ++chip) {
    Shard& shard = shards_[shard_of_[chip]];
    context.chip = chip;
    context.packets = &shard.packets;
    context.alarms = links_can_fail_ ? &shard.alarms : nullptr;
    context.losses = links_can_fail_ ? &shard.losses : nullptr;
    chips_.push_back(
        build_node(describe_node(chip, config_, topology_, tiers_, plan_, marks_.before_last_hop), context));
  }
}

void Fabric::lay_cables() {
  for (ChipId chip = 0; chip < topology_.chips(); ++chip) {
    for (Port port = 0; const Topology::Peer& peer : topology_.ports(chip)) {
      const std::size_t reader = shard_of_[peer.chip];
      Relay* const relay = reader == shard_of_[chip] ? nullptr : &shards_[shard_of_[chip]].outboxes[reader];
      chips_[chip]->phy.transmitter.connect(port++, &chips_[peer.chip]->phy.receiver.wire(peer.port), relay);
    }
  }
}

Time Fabric::shortest_delay() const {
  Time shortest = kNever;
  for (ChipId chip = 0; chip < topology_.chips(); ++chip) {
    for (std::size_t port = 0; port < topology_.ports(chip).size(); ++port)
      shortest =
          std::min(shortest, chips_[chip]->phy.transmitter.channel(static_cast<Port>(port)).lookahead());
  }
  return shortest;
}

void Fabric::add_manager() {
  const FaultConfig& fault = config_.fault;
  const LinkManager::Delays delays{.detection = std::max(from_ns(fault.detection_ns), shortest_delay()),
                                   .notification = from_ns(fault.notification_ns),
                                   .loss_report = std::max(from_ns(fault.notification_ns), shortest_delay())};
  const LossReports reports(topology_, cells_ && cells_->edge == CellEdgePlace::kSwitch);
  manager_ =
      std::make_unique<LinkManager>(topology_, chips_, reports, ChannelProfiles(config_, faults_, spans_),
                                    faults_, delays, plan_.detours, shards_);
}

void Fabric::schedule(const Scheduling& scheduling, std::uint64_t seed) {
  const Time shortest = shortest_delay();
  if (scheduling.window > shortest) {
    throw InputError("the window may not exceed the shortest delay between two chips, " +
                     std::to_string(to_ns(shortest)) + " ns");
  }

  std::vector<std::vector<Node*>> members(2 * shards_.size());
  for (ChipId chip = 0; chip < topology_.chips(); ++chip) {
    members[(2 * shard_of_[chip]) + side_of(chip)].push_back(chips_[chip].get());
  }
  for (unsigned index = 0; index < members.size(); ++index) {
    std::vector<Node*>& chips = members[index];
    if (scheduling.order == Scheduling::Order::kReverse) std::reverse(chips.begin(), chips.end());
    if (scheduling.order == Scheduling::Order::kShuffled) Random(seed, "chip order").shuffle(chips);
    shards_[index / 2].take_nodes(std::move(chips), index % 2);
  }
  scheduler_ =
      std::make_unique<Scheduler>("scheduler", shards_, scheduling.window.value_or(shortest), manager_.get());
  if (!sides_.empty()) scheduler_->let_sides_alternate();
}

PacketPool::Losses Fabric::losses() const {
  PacketPool::Losses sum;
  for (const Shard& shard : shards_) {
    sum.packets += shard.packets.losses().packets;
    sum.posted_bytes += shard.packets.losses().posted_bytes;
  }
  return sum;
}

Fabric::Stats Fabric::stats(Time now) const {
  Stats sum;
  for (const std::unique_ptr<Chip>& each : chips_) {
    const Chip& chip = *each;
    sum.phy.codewords += chip.phy.transmitter.stats().codewords;
    sum.phy.codewords_uncorrectable += chip.phy.transmitter.stats().codewords_uncorrectable;
    const LinkLayer::Stats link = chip.link.stats(now);
    sum.link.frames_sent += link.frames_sent;
    sum.link.frames_corrupted += link.frames_corrupted;
    sum.link.frames_replayed += link.frames_replayed;
    sum.link.replay_timeouts += link.replay_timeouts;
    sum.link.pauses += link.pauses;
    sum.link.frames_refused += link.frames_refused;
    sum.link.packets_poisoned += link.packets_poisoned;
    sum.link.credit_stall += link.credit_stall;
  }
  for (ChipId index = 0; index < topology_.gpus(); ++index) {
    gpu(index).add_to(sum.cells);
    sum.transaction.retries += gpu(index).transaction.stats().retries;
    sum.transaction.duplicates += gpu(index).transaction.stats().duplicates;
  }
  sum.losses = losses();
  if (manager_) sum.control = manager_->stats();
  for (ChipId index = 0; index < topology_.switches(); ++index) {
    const Switch& each = switch_at(index);
    each.add_to(sum.cells);
    sum.switches.flit_hops += each.stats().flit_hops;
    each.add_to(sum.reduction);
  }
  sum.switches.flit_hops += sum.reduction.flit_hops;
  return sum;
}

void Fabric::audit() {
  for (ChipId chip = 0; chip < topology_.chips(); ++chip) link_of(chip).audit();
  std::int64_t in_use = 0;
  for (const Shard& shard : shards_) in_use += shard.packets.in_use();
  check(in_use == 0, "a packet never arrived");
}

}  // namespace flitwise
