#include "models/fabric/topology.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "models/base/check.h"

namespace flitwise {

Topology::Topology(const SystemConfig& system)
    : gpus_(system.topology.node_size()),
      node_size_(gpus_),
      gpus_forward_(system.topology.forwards()),
      is_symmetric_(
          system.topology.kind == TopologyKind::kMultiPlane ||
          system.topology.kind == TopologyKind::kNodeTree ||
          (system.topology.kind == TopologyKind::kFatTree && system.topology.links_per_plane.size() == 1)),
      uses_unequal_paths_(system.unequal_paths && system.has_unequal_paths()),
      peers_(gpus_) {
  for (int tier = 0; tier < kMaxLinkKinds; ++tier)
    gbyte_per_s_.at(tier) = system.tiers.at(tier).phy.gbyte_per_s();
  wire(system.topology);
  if (system.topology.has_nodes()) {
    repeat_node(system.topology.endpoints());
    add_network(system.topology);
  }
  memory_nodes_ = system.topology.memory_nodes;
  measure_levels();
}

ChipId Topology::add_switches(std::int64_t count) {
  if (switches() + count > kMaxCables)
    throw InputError("the fabric would have more than " + std::to_string(kMaxCables) + " switches");
  const ChipId first = chips();
  peers_.resize(first + count);
  return first;
}

void Topology::connect(ChipId a, ChipId b, int cables, int tier, int dimension) {
  for (const ChipId chip : {a, b}) {
    if (std::ssize(peers_[chip]) + cables > kMaxRadix)
      throw InputError(name(chip) + " would have more than " + std::to_string(kMaxRadix) + " ports");
  }
  cables_ += cables;
  if (cables_ > kMaxCables)
    throw InputError("the fabric would have more than " + std::to_string(kMaxCables) + " cables");
  const auto end_at = [&](ChipId chip) {
    return Peer{chip, static_cast<Port>(peers_[chip].size()), static_cast<std::uint8_t>(tier),
                static_cast<std::uint8_t>(dimension)};
  };
  for (int i = 0; i < cables; ++i) {
    const Peer a_end = end_at(a);
    peers_[a].push_back(end_at(b));
    peers_[b].push_back(a_end);
  }
}

void Topology::measure_levels() {
  levels_.assign(chips(), 0);
  std::vector<ChipId> reached(gpus_);
  std::iota(reached.begin(), reached.end(), 0);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const ChipId chip = reached[i];
    for (const Peer& peer : peers_[chip]) {
      if (is_gpu(peer.chip) || levels_[peer.chip] != 0) continue;
      levels_[peer.chip] = levels_[chip] + 1;
      reached.push_back(peer.chip);
    }
  }
  tiers_.assign(chips(), kMaxTiers);
  for (ChipId chip = 0; chip < chips(); ++chip) {
    for (const Peer& peer : peers_[chip]) {
      if (levels_[peer.chip] < levels_[chip]) tiers_[chip] = std::min<unsigned>(tiers_[chip], peer.tier);
    }
    if (peers_[chip].empty()) throw InputError(name(chip) + " has no link");
    if (!is_gpu(chip) && levels_[chip] == 0) throw InputError(name(chip) + " is joined to no GPU");
  }
}

std::string Topology::name(ChipId chip) const {
  if (is_nic(chip)) return fmt::format("nic{}", chip + nics_ - chips());
  if (is_switch(chip)) return fmt::format("switch{}", chip - gpus_);
  return is_memory_node(chip) ? fmt::format("memory{}", chip + memory_nodes_ - gpus_)
                              : fmt::format("gpu{}", chip);
}

ChipId Topology::chip_named(std::string_view name) const {
  for (ChipId chip = 0; chip < chips(); ++chip) {
    if (this->name(chip) == name) return chip;
  }
  std::vector<std::string> ranges;
  for (const auto& [kind, count] :
       {std::pair("gpu", gpus_ - memory_nodes_), std::pair("memory", memory_nodes_),
        std::pair("switch", switches()), std::pair("nic", nics_)}) {
    if (count != 0) ranges.push_back(fmt::format("{0}0 to {0}{1}", kind, count - 1));
  }
  throw InputError(fmt::format("there is no chip '{}'; the chips are {}", name, fmt::join(ranges, " and ")));
}

double Topology::usable_gbyte_per_s(const Peer& peer) const {
  return std::min(gbyte_per_s(peer), gbyte_per_s(is_nic(peer.chip) ? peers_[peer.chip].back() : peer));
}

double Topology::gbyte_per_s_per_gpu() const {
  std::array<double, kMaxLinkKinds> links{};
  std::array<double, kMaxLinkKinds> rates{};
  for (ChipId gpu = 0; gpu < gpus_; ++gpu) {
    for (const Peer& peer : peers_[gpu]) {
      ++links.at(peer.tier);
      rates.at(peer.tier) = usable_gbyte_per_s(peer);
    }
  }
  double sum = 0;
  for (int kind = 0; kind < kMaxLinkKinds; ++kind) sum += links.at(kind) / gpus_ * rates.at(kind);
  return sum;
}

bool Topology::is_like_previous(ChipId gpu) const {
  return gpu != 0 && !gpus_forward_ &&
         std::ranges::equal(peers_[gpu - 1], peers_[gpu], [&](const Peer& a, const Peer& b) {
           return a.chip == b.chip && a.tier == b.tier && !is_gpu(a.chip);
         });
}

std::vector<std::uint8_t> Topology::sides() const {
  constexpr std::uint8_t kUnknown = 2;
  std::vector<std::uint8_t> sides(chips(), kUnknown);
  std::vector<ChipId> reached{0};
  sides[0] = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const ChipId chip = reached[next];
    for (const Peer& peer : peers_[chip]) {
      if (sides[peer.chip] == sides[chip]) return {};
      if (sides[peer.chip] == kUnknown) reached.push_back(peer.chip);
      sides[peer.chip] = sides[chip] ^ 1U;
    }
  }
  return reached.size() == chips() ? sides : std::vector<std::uint8_t>();
}

bool Topology::loops_back() const {
  return !gpus_forward_ && std::all_of(peers_.begin(), peers_.begin() + gpus_, [&](const auto& ports) {
    return std::ranges::any_of(
        ports, [&](const Peer& peer) { return !is_gpu(peer.chip) && !is_in_network(peer.chip); });
  });
}

}  // namespace flitwise
