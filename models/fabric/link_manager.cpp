#include "models/fabric/link_manager.h"

#include <algorithm>
#include <utility>

#include "models/fabric/routes.h"

namespace flitwise {
namespace {

constexpr std::size_t kMostChanges = 1000;

void wake(Chip& chip, Time now) { chip.calendar().wake_by(chip.clock().ceil(now)); }

}  // namespace

LinkManager::LinkManager(const Topology& topology, std::span<const std::unique_ptr<Chip>> chips,
                         LossReports reports, ChannelProfiles profiles, std::vector<Fault> faults,
                         Delays delays, DetourLimits detours, std::span<Shard> shards)
    : topology_(&topology),
      chips_(chips),
      reports_(std::move(reports)),
      profiles_(std::move(profiles)),
      faults_(std::move(faults)),
      delays_(delays),
      detours_(detours),
      shards_(shards),
      link_at_(topology.chips()),
      chip_faults_(topology.chips()) {
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    for (Port port = 0; const Topology::Peer& peer : topology.ports(chip)) {
      link_at_[chip].push_back(chip < peer.chip ? links_.size() : link_at_[peer.chip][peer.port]);
      if (chip < peer.chip) {
        const PortProfile& sound =
            profiles_.get(peer.tier, profiles_.lanes(peer.tier), profiles_.ber(peer.tier), false);
        links_.push_back({.chip = chip, .port = port, .profile = &sound});
      }
      ++port;
    }
  }
  events_.insert({0, Event::Kind::kBoot, 0});
  for (std::size_t index = 0; index < faults_.size(); ++index) {
    events_.insert({faults_[index].start, Event::Kind::kFaultStarts, index});
    if (faults_[index].end != kNever) events_.insert({faults_[index].end, Event::Kind::kFaultEnds, index});
  }
}

// visit(chip, port, the status of the other end before either was visited)
template <class Visit>
void LinkManager::for_both_ends(const Link& link, Visit visit) {
  const Topology::Peer& peer = topology_->ports(link.chip)[link.port];
  const LinkLayer::Status of_near = chips_[link.chip]->link.status(link.port);
  const LinkLayer::Status of_far = chips_[peer.chip]->link.status(peer.port);
  visit(*chips_[link.chip], link.port, of_far);
  visit(*chips_[peer.chip], peer.port, of_near);
}

void LinkManager::listen() {
  for (Shard& shard : shards_) {
    for (const LinkAlarm& alarm : shard.alarms) {
      const std::size_t index = link_at_[alarm.chip][alarm.port];
      events_.insert({alarm.time + delays_.detection, Event::Kind::kFails, index, links_[index].attempt});
    }
    shard.alarms.clear();
    for (const Loss& loss : shard.losses) reports_.post(loss.time + delays_.loss_report, loss);
    shard.losses.clear();
  }
}

void LinkManager::act() {
  const Time now = next_event();
  if (next_link_event() == now) step_links(now);
  while (reports_.next_arrival() == now) {
    const Loss loss = reports_.take();
    for (const ChipId reader : reports_.readers(loss)) {
      chips_[reader]->take_loss(now, loss);
      wake(*chips_[reader], now);
    }
  }
}

void LinkManager::step_links(Time now) {
  while (next_link_event() == now) handle(events_.extract(events_.begin()).value());
  if (std::exchange(routes_stale_, false)) reroute();
  const TransactionLayer::RouteNews news{.routes_changed = std::exchange(links_changed_, false),
                                         .repair_expected = expects_repair()};
  for (ChipId chip = 0; chip < chips_.size(); ++chip) {
    if (topology_->is_gpu(chip)) transaction_of(chip).take_news(now, news);
    wake(*chips_[chip], now);
  }
}

void LinkManager::handle(const Event& event) {
  const Time now = event.time;
  switch (event.kind) {
    case Event::Kind::kFaultStarts:
    case Event::Kind::kFaultEnds:
      apply_fault(now, event.index, event.kind == Event::Kind::kFaultStarts);
      break;
    case Event::Kind::kBoot:
      // A link that cannot train has never been up, and no route has ever used it.
      for (std::size_t index = 0; index < links_.size(); ++index) {
        if (!can_train(links_[index].profile->phy)) take_down(now, index, now);
      }
      break;
    case Event::Kind::kGlitchEnds:
      --links_[event.index].glitches;
      refresh(now, event.index);
      announce_lanes(now, event.index);
      break;
    case Event::Kind::kSilent:
      // An outage that ends before it is detected is made good by replays.
      if (links_[event.index].cut_since != now - delays_.detection) break;
      [[fallthrough]];
    case Event::Kind::kFails:
      if (event.attempt == links_[event.index].attempt)
        take_down(now, event.index, now + delays_.notification);
      break;
    case Event::Kind::kTrained:
      if (event.attempt == links_[event.index].attempt) bring_up(now, event.index);
      break;
    case Event::Kind::kUnrouted:
    case Event::Kind::kRouted:
      // The news that a link is up is dropped if it has failed again since.
      links_[event.index].routed =
          event.kind == Event::Kind::kRouted && event.attempt == links_[event.index].attempt;
      links_[event.index].announced = links_[event.index].routed;
      routes_stale_ = links_changed_ = true;
      break;
    case Event::Kind::kLanesKnown: {
      Link& link = links_[event.index];
      link.known_share = 1.0 * condition_of(link).lanes / profiles_.lanes(tier_of(link));
      routes_stale_ = true;
      break;
    }
  }
}

void LinkManager::apply_fault(Time now, std::size_t fault, bool starts) {
  const Fault& what = faults_[fault];
  const std::vector<std::size_t>& all = link_at_[what.chip];
  for (const std::size_t index : what.port ? std::vector{all[*what.port]} : all) {
    Link& link = links_[index];
    if (starts) {
      link.faults.push_back(fault);
    } else {
      std::erase(link.faults, fault);
    }
    if (what.kind == Fault::Kind::kLaneDown && starts) {
      ++link.glitches;
      events_.insert({now + delays_.detection, Event::Kind::kGlitchEnds, index});
    }
    refresh(now, index);
    if (what.kind == Fault::Kind::kLaneDown && !starts) announce_lanes(now, index);
  }
  if (what.kind != Fault::Kind::kChipDown || !topology_->is_gpu(what.chip)) return;
  chip_faults_[what.chip] += starts ? 1 : -1;
  transaction_of(what.chip).set_alive(now, chip_faults_[what.chip] == 0);
  stats_.gpus_failed += starts ? 1 : 0;
}

LinkManager::Condition LinkManager::condition_of(const Link& link, bool for_good) const {
  Condition condition{.lanes = profiles_.lanes(tier_of(link)), .ber = profiles_.ber(tier_of(link))};
  for (const std::size_t active : link.faults) {
    const Fault& fault = faults_[active];
    if (for_good && fault.end != kNever) continue;
    if (fault.kind == Fault::Kind::kBer) {
      condition.ber = fault.ber;
    } else if (fault.kind == Fault::Kind::kLaneDown && condition.lanes > 1) {
      --condition.lanes;
    } else {
      condition.is_cut = true;
    }
  }
  return condition;
}

void LinkManager::announce_lanes(Time now, std::size_t index) {
  if (links_[index].state == State::kUp && links_[index].cut_since == kNever) log_state(now, links_[index]);
  events_.insert({now + delays_.notification, Event::Kind::kLanesKnown, index});
}

// Gives both ends the channel that the active faults leave, and starts or stops what depends on it.
void LinkManager::refresh(Time now, std::size_t index) {
  Link& link = links_[index];
  const auto [lanes, ber, is_cut] = condition_of(link);
  link.profile = &profiles_.get(tier_of(link), lanes, ber, is_cut || link.glitches != 0);
  const Condition lasting = condition_of(link, true);
  link.will_train =
      !lasting.is_cut && can_train(profiles_.get(tier_of(link), lasting.lanes, lasting.ber, false).phy);
  for_both_ends(link, [&](Chip& end, Port port, const auto&) { end.set_profile(now, port, *link.profile); });

  const bool was_cut = link.cut_since != kNever;
  link.cut_since = is_cut ? std::min(link.cut_since, now) : kNever;
  const bool trains = can_train(link.profile->phy);
  if (link.state == State::kUp) {
    // A cable that is cut for good from the start has never been up.
    if (now == 0 && lasting.is_cut) return take_down(now, index, now);
    if (is_cut && !was_cut)
      events_.insert({now + delays_.detection, Event::Kind::kSilent, index, link.attempt});
  } else if (trains != (link.state == State::kTraining)) {
    set_state(now, link, trains ? State::kTraining : State::kDown);
    if (trains)
      events_.insert({now + link.profile->link.training, Event::Kind::kTrained, index, link.attempt});
  }
}

void LinkManager::take_down(Time now, std::size_t index, Time notice) {
  Link& link = links_[index];
  for_both_ends(link, [&](Chip& end, Port port, const LinkLayer::Status& of_peer) {
    end.take_down(now, port, of_peer);
  });
  ++stats_.links_failed;
  link.announced = false;
  set_state(now, link, State::kDown);
  events_.insert({notice, Event::Kind::kUnrouted, index});
  refresh(now, index);
}

void LinkManager::bring_up(Time now, std::size_t index) {
  Link& link = links_[index];
  for_both_ends(
      link, [](Chip& end, Port port, const LinkLayer::Status& of_peer) { end.link.bring_up(port, of_peer); });
  set_state(now, link, State::kUp);
  events_.insert({now + delays_.notification, Event::Kind::kRouted, index, link.attempt});
}

void LinkManager::set_state(Time now, Link& link, State state) {
  link.state = state;
  ++link.attempt;
  log_state(now, link);
}

void LinkManager::log_state(Time now, const Link& link) {
  std::string_view state = link.state == State::kDown ? "down" : "training";
  if (link.state == State::kUp)
    state = condition_of(link).lanes < profiles_.lanes(tier_of(link)) ? "degraded" : "up";
  if (stats_.changes.size() < kMostChanges) stats_.changes.push_back({now, link.chip, link.port, state});
}

void LinkManager::reroute() {
  const LinkShare share = [&](ChipId chip, Port port) {
    const Link& link = links_[link_at_[chip][port]];
    return link.routed ? link.known_share : 0;
  };
  std::vector<RouteTable> shortest = shortest_routes(*topology_, share).tables;
  std::vector<RouteTable> detours = detour_routes(*topology_, shortest, share, detours_);
  for (ChipId chip = 0; chip < topology_->chips(); ++chip)
    chips_[chip]->router.set_tables(std::move(shortest[chip]), std::move(detours[chip]));
  // The ends of a link know more than the rest.
  for (const Link& link : links_) {
    if (link.state == State::kUp || !link.routed) continue;
    for_both_ends(link, [](Chip& end, Port port, const auto&) { end.router.avoid(port); });
  }
}

bool LinkManager::expects_repair() const {
  return std::ranges::any_of(links_, [&](const Link& link) {
    const bool awaits_detours = link.routed && detours_.layers != 0;
    return link.state == State::kDown ? link.will_train || awaits_detours : !link.announced;
  });
}

}  // namespace flitwise
