#include "testbench/results/bottleneck.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

namespace flitwise {
namespace {

constexpr std::size_t kLinksNamed = 3;
constexpr std::size_t kChipsMapped = 128;

// The stages in which a packet waits, and what for.
constexpr std::array<std::pair<std::string_view, std::string_view>, 16> kWaits{{
    {"issue", "the source's engines, tags or ports"},
    {"order", "an overlapping access"},
    {"retry", "an end-to-end retry"},
    {"link_queue", "the wire or its credits"},
    {"replay", "a link's replay"},
    {"input_queue", "a path through the switch"},
    {"row_buffer", "a subswitch"},
    {"column_buffer", "the switch's output"},
    {"admission", "room in the shared buffer"},
    {"output_queue", "the switch's output"},
    {"grant", "the egress's grant"},
    {"forward_queue", "a port of a GPU on the way"},
    {"reduction_entry", "an entry of the switch's reduction table"},
    {"reduction", "the switch's adders"},
    {"reorder", "earlier packets"},
    {"memory_queue", "the target's memory"},
}};

std::string port_name(const Topology& topology, ChipId chip, Port port) {
  return topology.name(chip) + '.' + std::to_string(port);
}

// Of a port's busy time. Headers include the frames' own, and padding all that is left of slots and frames.
std::array<double, Bottleneck::kUses.size()> shares_of_use(const LinkLayer& link, Port port) {
  const WireUse& use = link.wire_use(port);
  const LinkProfile& profile = *link.port(port).profile;
  const double busy = to_ns(link.port(port).busy);
  const double first = (busy - to_ns(use.controls + use.replays)) / busy;
  const double slots = first * busy / to_ns(profile.timing.slot.period());
  const double frames =
      profile.frame_capacity == Framer::kOnePacket ? static_cast<double>(use.packets) : slots;
  const auto payload = static_cast<double>(std::min(use.payload_bytes, use.bytes));
  const double headers = static_cast<double>(use.bytes - std::min(use.padded_payload_bytes, use.bytes)) +
                         (frames * profile.overhead_bytes);
  const double bytes = std::max({1.0, slots * profile.timing.slot_bytes, payload + headers});
  return {first * payload / bytes, first * headers / bytes, first * (bytes - payload - headers) / bytes,
          to_ns(use.controls) / busy, to_ns(use.replays) / busy};
}

// What is left empty of fixed frames does not make a link one of them.
std::vector<Bottleneck::Link> busiest_links(const Fabric& fabric, Time duration) {
  constexpr std::size_t kPadding = 2;
  const Topology& topology = fabric.topology();
  const auto use_of = [&](ChipId chip, Port port, double utilisation) {
    auto use = shares_of_use(fabric.link_of(chip), port);
    for (double& share : use) share *= utilisation;
    return use;
  };
  std::vector<std::tuple<double, ChipId, Port, double>> by_spare_time;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    for (Port port = 0; port < static_cast<Port>(topology.ports(chip).size()); ++port) {
      const Time busy = fabric.link_of(chip).busy_time(port, duration);
      if (busy == 0) continue;
      const double utilisation = to_ns(busy) / to_ns(duration);
      const bool is_fixed = fabric.link_of(chip).port(port).profile->frame_capacity != Framer::kOnePacket;
      by_spare_time.emplace_back((is_fixed ? use_of(chip, port, utilisation)[kPadding] : 0) - utilisation,
                                 chip, port, utilisation);
    }
  }
  std::ranges::sort(by_spare_time);
  by_spare_time.resize(std::min(by_spare_time.size(), kLinksNamed));
  std::vector<Bottleneck::Link> links;
  for (const auto& [spare, chip, port, utilisation] : by_spare_time) {
    const Topology::Peer& peer = topology.ports(chip)[port];
    links.push_back({port_name(topology, chip, port), port_name(topology, peer.chip, peer.port), utilisation,
                     use_of(chip, port, utilisation)});
  }
  std::ranges::stable_sort(links, std::greater(), &Bottleneck::Link::utilisation);
  return links;
}

// Chips rank by their busiest port.
std::vector<Bottleneck::ChipUse> busiest_chips(const Fabric& fabric, Time duration) {
  const auto busy_times = [&](ChipId chip) {
    std::vector<Time> times(fabric.topology().ports(chip).size());
    for (Port port = 0; Time & time : times) time = fabric.link_of(chip).busy_time(port++, duration);
    return times;
  };
  std::vector<std::pair<Time, ChipId>> ranked;
  for (ChipId chip = 0; chip < fabric.topology().chips(); ++chip) {
    const std::vector<Time> times = busy_times(chip);
    if (const Time most = *std::ranges::max_element(times); most != 0) ranked.emplace_back(-most, chip);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kChipsMapped));
  std::ranges::sort(ranked, {}, &std::pair<Time, ChipId>::second);
  std::vector<Bottleneck::ChipUse> chips;
  for (const auto& [most, chip] : ranked) {
    chips.push_back({fabric.topology().name(chip), {}});
    for (const Time time : busy_times(chip))
      chips.back().utilisation.push_back(std::round(1e4 * to_ns(time) / to_ns(duration)) / 1e4);
  }
  return chips;
}

std::vector<std::pair<std::string_view, double>> waits_by_cause(const std::vector<PathRow>& path) {
  std::map<std::string_view, double> sums;
  for (const PathRow& row : path) {
    for (const auto& [stage, cause] : kWaits) {
      if (stage == row.stage) sums[cause] += row.ns;
    }
  }
  return {sums.begin(), sums.end()};
}

std::optional<Bottleneck::Wait> longest_wait(const std::vector<PathRow>& path) {
  std::optional<Bottleneck::Wait> longest;
  for (const PathRow& row : path) {
    for (const auto& [stage, cause] : kWaits) {
      if (stage == row.stage && (!longest || row.ns > longest->row.ns)) longest = {row, cause};
    }
  }
  return longest;
}

}  // namespace

Time last_frame_end(const Fabric& fabric) {
  Time last = 0;
  for (ChipId chip = 0; chip < fabric.topology().chips(); ++chip) {
    for (std::size_t port = 0; port < fabric.topology().ports(chip).size(); ++port) {
      last = std::max(last, fabric.link_of(chip).busy_until(static_cast<Port>(port)));
    }
  }
  return last;
}

Bottleneck find_bottleneck(const Fabric& fabric, Time duration, const std::vector<PathRow>& path) {
  return {.limit = {},
          .duration = duration,
          .links = busiest_links(fabric, duration),
          .wait = longest_wait(path),
          .waits = waits_by_cause(path),
          .chips = busiest_chips(fabric, duration)};
}

}  // namespace flitwise
