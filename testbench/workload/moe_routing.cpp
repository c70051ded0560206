#include "testbench/workload/moe_routing.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "models/base/check.h"
#include "models/base/random.h"

namespace flitwise {
namespace {

// In proportion to the weights, except that a token chooses an expert at most once.
std::vector<double> chances_of(const std::vector<double>& weights, unsigned top_k) {
  std::vector<double> sorted = weights;
  std::ranges::sort(sorted);
  std::vector<double> sums(sorted.size());
  std::partial_sum(sorted.begin(), sorted.end(), sums.begin());
  std::size_t last = sorted.size() - 1;
  for (; top_k > 1 && sorted[last] * top_k > sums[last]; --top_k) --last;
  std::vector<double> chances;
  chances.reserve(weights.size());
  for (const double weight : weights) chances.push_back(std::min(1.0, weight * top_k / sums[last]));
  return chances;
}

// Systematic sampling in a random order: it keeps each one's chance exactly, which drawing one by one would
// not.
std::vector<unsigned> sample(const std::vector<double>& chances, unsigned count, Random& random) {
  std::vector<unsigned> order(chances.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  std::vector<unsigned> chosen;
  double to_next = random.uniform();
  for (const unsigned each : order) {
    to_next -= chances[each];
    if (to_next > 0 || chosen.size() == count) continue;
    chosen.push_back(each);
    ++to_next;
  }
  return chosen;
}

}  // namespace

MoeRouter::MoeRouter(MoeRouting routing, std::uint64_t seed) : routing_(std::move(routing)), seed_(seed) {
  std::vector<double> weights = routing_.measured;
  weights.resize(routing_.experts, 1);
  if (routing_.kind == RoutingKind::kZipf) {
    for (unsigned place = 0; place < weights.size(); ++place)
      weights[place] = std::pow(place + 1, -routing_.zipf_exponent);
    Random(seed, "popularity").shuffle(weights);
  }
  const auto usable = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
  if (usable < routing_.top_k)
    throw InputError(fmt::format("--top-k is {}, but only {} experts can be chosen", routing_.top_k, usable));
  chances_ = chances_of(weights, routing_.top_k);
  if (routing_.nodes_per_token >= routing_.nodes.size()) routing_.nodes.clear();
  if (routing_.nodes.empty()) return;
  std::vector<unsigned> node_of_rank(routing_.ranks);
  for (unsigned node = 0; node < routing_.nodes.size(); ++node) {
    for (const unsigned rank : routing_.nodes[node]) node_of_rank[rank] = node;
  }
  std::vector<double> of_nodes(routing_.nodes.size());
  experts_of_node_.resize(of_nodes.size());
  for (unsigned expert = 0; expert < routing_.experts; ++expert) {
    const unsigned node = node_of_rank[holder_of(expert)];
    of_nodes[node] += weights[expert];
    if (weights[expert] > 0) experts_of_node_[node].push_back(expert);
  }
  if (const std::size_t fewest = std::ranges::min(experts_of_node_, {}, &std::vector<unsigned>::size).size();
      fewest * routing_.nodes_per_token < routing_.top_k) {
    throw InputError(fmt::format(
        "a token chooses {} experts on at most {} of the nodes, but a node has only {} that can be chosen",
        routing_.top_k, routing_.nodes_per_token, fewest));
  }
  node_chances_ = chances_of(of_nodes, routing_.nodes_per_token);
}

// A token that may go to only some nodes chooses those first.
std::vector<unsigned> MoeRouter::experts_of(unsigned rank, unsigned token) const {
  const unsigned draw = routing_.kind == RoutingKind::kBursty ? token / routing_.burst_tokens : token;
  Random random(seed_, "experts", (std::uint64_t{rank} << 32) + draw);
  if (routing_.nodes.empty()) return sample(chances_, routing_.top_k, random);
  const std::vector<unsigned> nodes = sample(node_chances_, routing_.nodes_per_token, random);
  std::vector<unsigned> experts;
  std::vector<double> weights;
  for (const unsigned node : nodes) {
    for (const unsigned expert : experts_of_node_[node])
      weights.push_back(chances_[experts.emplace_back(expert)] / node_chances_[node]);
  }
  std::vector<unsigned> chosen = sample(chances_of(weights, routing_.top_k), routing_.top_k, random);
  for (unsigned& each : chosen) each = experts[each];
  return chosen;
}

// The next ranks in turn, or the next ranks of the next nodes.
std::vector<unsigned> MoeRouter::balanced_ranks(unsigned rank, unsigned token) const {
  std::vector<unsigned> ranks;
  const std::uint64_t first = rank + 1 + (std::uint64_t{token} * routing_.top_k);
  const std::size_t count = routing_.nodes.size();
  const unsigned spread = routing_.nodes_per_token;
  for (unsigned i = 0; i < std::min(routing_.top_k, routing_.ranks); ++i) {
    if (count == 0) {
      ranks.push_back((first + i) % routing_.ranks);
      continue;
    }
    const std::uint64_t turn = ((std::uint64_t{rank} + token) * spread) + (i % spread);
    const std::vector<unsigned>& node = routing_.nodes[turn % count];
    ranks.push_back(node[((turn / count * ceil_div(routing_.top_k, spread)) + (i / spread)) % node.size()]);
  }
  return ranks;
}

std::vector<unsigned> MoeRouter::ranks_of(unsigned rank, unsigned token) const {
  const bool is_balanced = routing_.kind == RoutingKind::kBalanced;
  std::vector<unsigned> ranks;
  for (const unsigned each : is_balanced ? balanced_ranks(rank, token) : experts_of(rank, token)) {
    const unsigned holder = is_balanced ? each : holder_of(each);
    if (std::ranges::find(ranks, holder) == ranks.end()) ranks.push_back(holder);
  }
  return ranks;
}

}  // namespace flitwise
