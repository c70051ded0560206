#include "testbench/results/link_waves.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "testbench/formats/vcd_writer.h"

namespace flitwise {
namespace {

// A port's variables are its state, its replay buffer, and then these for each channel, in the order of
// LinkEvent::Level::Of.
constexpr std::array kChannelVariables{"queued_flits", "credits_in_use", "buffered_flits"};
constexpr std::uint32_t kPortVariables = 2;
constexpr std::array<std::string_view, 4> kLinkStates{"up", "degraded", "training", "down"};

std::uint32_t variable_of(const LinkEvent::Level& level) {
  if (level.what == LinkEvent::Level::Of::kReplay) return 1;
  return kPortVariables + (level.vc * kChannelVariables.size()) + static_cast<std::uint32_t>(level.what);
}

}  // namespace

void LinkWaves::ChipLog::add(Change change) {
  if (change.time <= start) first_values[change.variable] = change.value;
  if (change.time <= start || change.time >= horizon) return;
  changes.push_back(change);
  if (changes.size() >= most) horizon = std::min(horizon, change.time);
}

LinkWaves::LinkWaves(Fabric& fabric, const std::vector<ChipId>& chips, Time start)
    : fabric_(&fabric),
      start_(start),
      per_port_(kPortVariables + (fabric.link_vcs() * kChannelVariables.size())) {
  for (const ChipId chip : chips) {
    const std::size_t ports = fabric.topology().ports(chip).size();
    ChipLog& log = logs_.emplace_back(
        ChipLog{chip, kMostChanges / chips.size(), start, std::vector<std::uint32_t>(ports * per_port_)});
    for (std::size_t port = 0; port < ports; ++port) {
      const auto first = static_cast<std::uint32_t>(port * per_port_);
      fabric.link_of(chip)
          .probe(static_cast<Port>(port))
          .on<LinkEvent::Level>([&log, first](const LinkEvent::Level& level) {
            log.add({level.time, first + variable_of(level), level.value});
          });
    }
  }
}

Time LinkWaves::horizon() const { return std::ranges::min_element(logs_, {}, &ChipLog::horizon)->horizon; }

void LinkWaves::write(std::ostream& out, const std::vector<LinkManager::Change>& link_changes,
                      Time end) const {
  constexpr Time kPicosecond = kNanosecond / 1000;
  constexpr unsigned kBits = 24;
  VcdWriter vcd(out, "1ps");
  std::vector<Change> changes;
  std::map<std::pair<ChipId, Port>, std::uint32_t> states;
  for (const ChipLog& log : logs_) {
    vcd.open_scope(fabric_->topology().name(log.chip));
    for (std::size_t port = 0; port < fabric_->topology().ports(log.chip).size(); ++port) {
      vcd.open_scope(fmt::format("port{}", port));
      states[{log.chip, port}] = vcd.declare("link_state", 2);
      vcd.declare("replay_frames", kBits);
      for (unsigned vc = 0; vc < fabric_->link_vcs(); ++vc) {
        for (const char* name : kChannelVariables) vcd.declare(fmt::format("vc{}_{}", vc, name), kBits);
      }
      vcd.close_scope();
    }
    vcd.close_scope();
    const std::uint32_t first = states[{log.chip, 0}];
    for (std::uint32_t variable = first; const std::uint32_t value : log.first_values)
      changes.push_back({start_, variable++, value});
    for (const Change& change : log.changes)
      changes.push_back({change.time, first + change.variable, change.value});
  }
  for (const LinkManager::Change& change : link_changes) {
    const Topology::Peer& peer = fabric_->topology().ports(change.chip)[change.port];
    const auto state =
        static_cast<std::uint32_t>(std::ranges::find(kLinkStates, change.state) - kLinkStates.begin());
    for (const auto& port : {std::pair(change.chip, change.port), std::pair(peer.chip, peer.port)}) {
      if (states.contains(port)) changes.push_back({std::max(start_, change.time), states[port], state});
    }
  }

  std::ranges::stable_sort(changes, {},
                           [](const Change& change) { return std::pair(change.time, change.variable); });
  end = std::max(start_, std::min(end, horizon()));
  for (const Change& change : changes) {
    if (change.time > end) break;
    vcd.at(change.time / kPicosecond);
    vcd.set(change.variable, change.value);
  }
  vcd.at(end / kPicosecond);
}

}  // namespace flitwise
