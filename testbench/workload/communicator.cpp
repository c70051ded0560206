#include "testbench/workload/communicator.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include "models/base/random.h"

namespace flitwise {
namespace {

using Order = Communicator::Order;

// Finds rings over the links between GPUs, each of which spares the links that earlier ones have loaded most.
class RingSearch {
 public:
  RingSearch(const std::vector<GpuId>& gpus, const Topology& topology) : edges_(gpus.size()) {
    std::map<ChipId, unsigned> rank_of;
    for (const GpuId gpu : gpus) rank_of.emplace(gpu, rank_of.size());
    for (const auto& [gpu, rank] : rank_of) {
      unsigned links = 0;
      double gbyte_per_s = 0;
      for (const Topology::Peer& peer : topology.ports(gpu)) {
        if (!rank_of.contains(peer.chip)) continue;
        edges_[rank][rank_of[peer.chip]].gbyte_per_s += topology.gbyte_per_s(peer);
        gbyte_per_s += topology.gbyte_per_s(peer);
        ++links;
      }
      fewest_links_ = std::min(fewest_links_, links);
      least_gbyte_per_s_ = std::min(least_gbyte_per_s_, gbyte_per_s);
    }
  }

  // As many as the rank with the fewest links has, or twice as many if those share the links more evenly; at
  // most `most`, and none if a short search finds none.
  std::vector<Order> best(unsigned most) {
    improve(std::min(most, fewest_links_));
    if (2 * fewest_links_ <= most) improve(2 * fewest_links_);
    return best_;
  }

 private:
  static constexpr int kAttempts = 2000;
  static constexpr int kSteps = 2'000'000;  // each looks at an edge
  static constexpr int kStepsPerRing = 50'000;

  struct Edge {
    double gbyte_per_s = 0;
    unsigned rings = 0;
    // With one more ring.
    double load() const { return (rings + 1) / gbyte_per_s; }
  };

  // Early rings can leave no good ones, so it tries again in other orders.
  void improve(unsigned count) {
    constexpr double kSlack = 1.001;
    steps_left_ = kSteps;
    for (int attempt = 0; attempt < kAttempts && steps_left_ > 0 && best_load_ > kSlack / least_gbyte_per_s_;
         ++attempt) {
      std::vector<Order> rings;
      while (rings.size() < count && (rings.empty() || !rings.back().empty())) rings.push_back(next());
      const double load = clear_loads() / count;
      if (rings.empty() || rings.back().empty() || load * kSlack >= best_load_) continue;
      best_ = std::move(rings);
      best_load_ = load;
    }
  }

  // Returns the highest.
  double clear_loads() {
    double highest = 0;
    for (auto& edges : edges_) {
      for (auto& [to, edge] : edges)
        highest = std::max(highest, std::exchange(edge.rings, 0) / edge.gbyte_per_s);
    }
    return highest;
  }

  Order next() {
    std::vector<double> limits;
    for (const auto& edges : edges_) {
      for (const auto& [to, edge] : edges) limits.push_back(edge.load());
    }
    std::ranges::sort(limits);
    limits.erase(std::unique(limits.begin(), limits.end()), limits.end());
    for (const double limit : limits) {
      Order ring{0};
      visited_.assign(edges_.size(), false);
      visited_[0] = true;
      gives_up_at_ = steps_left_ - kStepsPerRing;
      if (!extend(ring, limit)) continue;
      for (std::size_t i = 0; i < ring.size(); ++i) ++edges_[ring[i]][ring[(i + 1) % ring.size()]].rings;
      return ring;
    }
    return {};
  }

  bool extend(Order& ring, double limit) {
    std::vector<std::pair<double, unsigned>> choices;
    steps_left_ -= static_cast<int>(edges_[ring.back()].size());
    for (const auto& [to, edge] : edges_[ring.back()]) {
      if (edge.load() > limit) continue;
      if (to == 0 && ring.size() == edges_.size()) return true;
      if (!visited_[to]) choices.emplace_back(edge.load(), to);
    }
    random_.shuffle(choices);
    std::ranges::stable_sort(choices, {}, &std::pair<double, unsigned>::first);
    for (const auto& [load, to] : choices) {
      if (steps_left_ < gives_up_at_) return false;
      ring.push_back(to);
      visited_[to] = true;
      if (extend(ring, limit)) return true;
      visited_[to] = false;
      ring.pop_back();
    }
    return false;
  }

  std::vector<std::map<unsigned, Edge>> edges_;
  std::vector<bool> visited_;
  unsigned fewest_links_ = kMaxRadix;
  double least_gbyte_per_s_ = std::numeric_limits<double>::infinity();
  std::vector<Order> best_;
  double best_load_ = std::numeric_limits<double>::infinity();  // for each ring
  int steps_left_ = 0;
  int gives_up_at_ = 0;
  Random random_{0, "rings"};
};

// In the order of the ranks. Neighbours on one switch take turns at being the ring's way out of it.
Order rotated_ring(const std::vector<GpuId>& gpus, const Topology& topology, unsigned channel) {
  Order ring(gpus.size());
  std::iota(ring.begin(), ring.end(), 0);
  const auto hub = [&](unsigned rank) { return topology.ports(gpus[rank]).front().chip; };
  for (auto first = ring.begin(); first != ring.end();) {
    const auto end = std::find_if(first, ring.end(), [&](unsigned rank) { return hub(rank) != hub(*first); });
    std::rotate(first, first + (channel % (end - first)), end);
    first = end;
  }
  return ring;
}

std::vector<Order> rings_in_node(const std::vector<GpuId>& gpus, const Topology& topology,
                                 unsigned channels) {
  const bool has_switches =
      std::ranges::any_of(topology.ports(gpus.front()), [&](const Topology::Peer& peer) {
        return topology.is_switch(peer.chip) && !topology.is_in_network(peer.chip);
      });
  std::vector<Order> rings = has_switches ? std::vector<Order>() : RingSearch(gpus, topology).best(channels);
  if (!rings.empty()) return rings;
  for (unsigned channel = 0; channel < channels; ++channel)
    rings.push_back(rotated_ring(gpus, topology, channel));
  return rings;
}

}  // namespace

// A ring enters each node one place earlier than the last, which is where it left that, so it keeps to a
// rail.
Communicator::Communicator(std::vector<GpuId> gpus, const Topology& topology, unsigned channels)
    : gpus_(std::move(gpus)), nodes_(gpus_, topology) {
  if (nodes_.count() == 1) {
    rings_ = rings_in_node(gpus_, topology, channels);
    return;
  }
  Groups groups;
  add_groups_to(groups);
  rings_.resize(channels);
  for (unsigned node = 0; node < nodes_.count(); ++node) {
    const std::vector<Order> own = rings_in_node(groups[node], topology, channels);
    const auto size = static_cast<unsigned>(groups[node].size());
    for (unsigned channel = 0; channel < channels; ++channel) {
      Order ring = own[channel % own.size()];
      std::ranges::rotate(ring, std::ranges::find(ring, (channel + size - (node % size)) % size));
      for (const unsigned place : ring) rings_[channel].push_back(nodes_[node][place]);
    }
  }
}

void Communicator::add_groups_to(Groups& groups) const {
  for (unsigned node = 0; node < nodes_.count(); ++node) {
    std::vector<GpuId>& group = groups.emplace_back();
    for (const unsigned rank : nodes_[node]) group.push_back(gpus_[rank]);
  }
}

unsigned Communicator::rank_of(GpuId gpu) const {
  return static_cast<unsigned>(std::ranges::find(gpus_, gpu) - gpus_.begin());
}

}  // namespace flitwise
