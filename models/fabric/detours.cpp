#include "models/fabric/detours.h"

#include <algorithm>

namespace flitwise {
namespace {

// A search outwards from one destination, over the links that are left.
class DetourSearch {
 public:
  DetourSearch(const Topology& topology, const LinkShare& share, const DetourLimits& limits)
      : topology_(&topology), share_(&share), limits_(limits), ways_(topology.chips()) {}

  void run(ChipId dst) {
    for (const ChipId chip : reached_) ways_[chip] = {};
    reached_.assign(1, dst);
    ways_[dst].cost = {0, 0, false};
    for (std::size_t done = 0; done < reached_.size();) {
      const ChipId chip = reached_[done++];
      if (chip != dst && topology_->is_gpu(chip) && !limits_.through_gpus) continue;
      for (const Topology::Peer& peer : topology_->ports(chip)) {
        if ((*share_)(peer.chip, peer.port) > 0 && topology_->keeps_to_its_node(peer.chip, chip, dst))
          offer(peer.chip, peer.port, ways_[chip].cost);
      }
    }
  }
  const std::vector<Port>& ports(ChipId chip) const { return ways_[chip].ports; }

 private:
  // A chip's table cannot tell where a packet came from, so all its ports to a destination are alike in
  // these.
  struct Cost {
    unsigned cables = ~0U;
    unsigned climbs = 0;
    bool leads_up = false;
    auto operator<=>(const Cost&) const = default;
  };
  struct Way {
    Cost cost;
    std::vector<Port> ports;
  };

  void offer(ChipId chip, Port port, Cost onward) {
    const bool leads_up = topology_->side(chip, port).leads_up;
    const Cost cost{onward.cables + 1, onward.climbs + (!leads_up && onward.leads_up ? 1 : 0), leads_up};
    Way& way = ways_[chip];
    if (cost.climbs >= limits_.layers || cost.cables > limits_.cables || way.cost < cost) return;
    if (way.ports.empty()) reached_.push_back(chip);
    if (cost < way.cost) way = {cost, {}};
    way.ports.push_back(port);
  }

  const Topology* topology_;
  const LinkShare* share_;
  DetourLimits limits_;
  std::vector<Way> ways_;
  std::vector<ChipId> reached_;  // nearest first
};

}  // namespace

std::vector<RouteTable> detour_routes(const Topology& topology, const std::vector<RouteTable>& shortest,
                                      const LinkShare& share, const DetourLimits& limits) {
  std::vector<RouteTable> tables(topology.chips());
  if (limits.layers == 0) return tables;
  // A chip without any link has nothing to pass on.
  std::vector<ChipId> alive;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    const auto is_up = [&](const Topology::Peer& peer) { return share(peer.chip, peer.port) > 0; };
    if (std::ranges::any_of(topology.ports(chip), is_up)) alive.push_back(chip);
  }
  DetourSearch search(topology, share, limits);
  for (GpuId dst = 0; dst < static_cast<GpuId>(topology.gpus()); ++dst) {
    const bool is_cut = std::ranges::any_of(alive, [&](ChipId chip) {
      return chip != dst && shortest[chip].ports_to(dst).empty() && topology.may_pass(chip, dst);
    });
    if (is_cut) search.run(dst);
    for (ChipId chip = 0; chip < topology.chips(); ++chip)
      tables[chip].append(is_cut ? std::span(search.ports(chip)) : std::span<const Port>());
  }
  return tables;
}

}  // namespace flitwise
