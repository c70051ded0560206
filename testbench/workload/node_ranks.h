#pragma once

#include <map>
#include <vector>

#include "models/fabric/topology.h"

namespace flitwise {

// Which ranks of a group share a node. Nodes are counted in the order of their first ranks.
class NodeRanks {
 public:
  NodeRanks(const std::vector<GpuId>& gpus, const Topology& topology)
      : has_nics_(topology.is_nic(topology.chips() - 1)) {
    std::map<unsigned, unsigned> numbers;
    for (const GpuId gpu : gpus) {
      const unsigned node = numbers.try_emplace(topology.node_of(gpu), numbers.size()).first->second;
      if (node == ranks_.size()) ranks_.emplace_back();
      places_.push_back({node, static_cast<unsigned>(ranks_[node].size())});
      ranks_[node].push_back(static_cast<unsigned>(places_.size() - 1));
    }
  }

  unsigned count() const { return static_cast<unsigned>(ranks_.size()); }
  const std::vector<unsigned>& operator[](unsigned node) const { return ranks_[node]; }
  unsigned node_of(unsigned rank) const { return places_[rank].node; }
  unsigned place_of(unsigned rank) const { return places_[rank].in_node; }
  // The rank at a place in a node, counting round it.
  unsigned at(unsigned node, unsigned place) const { return ranks_[node][place % ranks_[node].size()]; }
  unsigned fewest() const { return std::ranges::min(ranks_, {}, &std::vector<unsigned>::size).size(); }
  bool are_alike() const { return std::size_t{fewest()} * count() == places_.size(); }
  // Whether there are several, and every rank has as much to send through a NIC as the next.
  bool load_nics_evenly() const { return has_nics_ && count() > 1 && are_alike(); }

 private:
  struct Place {
    unsigned node;
    unsigned in_node;
  };

  bool has_nics_;
  std::vector<std::vector<unsigned>> ranks_;
  std::vector<Place> places_;
};

}  // namespace flitwise
