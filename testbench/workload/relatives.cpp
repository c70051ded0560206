// The shapes of trees.
#include "testbench/workload/kernel_parts.h"

namespace flitwise {
namespace {

// Places 0 to `size` - 1, filled level by level from `origin` on, forwards or backwards.
struct Heap {
  unsigned size;
  unsigned arity;
  unsigned origin;
  bool is_mirrored;

  template <class GpuAt>
  void add_relatives(unsigned place, Relatives& relatives, GpuAt gpu_at) const {
    const auto mirror = [&](unsigned node) { return is_mirrored ? (size - node) % size : node; };
    const auto gpu_of = [&](unsigned node) { return gpu_at((origin + mirror(node)) % size); };
    const unsigned node = mirror((place + size - origin) % size);
    if (node != 0) relatives.parent = {gpu_of((node - 1) / arity)};
    for (unsigned child = (node * arity) + 1; child <= (node + 1) * arity && child < size; ++child)
      relatives.children.push_back(gpu_of(child));
  }
};

// The place in each node by which a channel's tree leaves it. A tree and its mirror image share a rail where
// there are too few for one each.
unsigned head_of(Rank rank, unsigned channel) { return channel * rank.nodes().fewest() / rank.channels; }

// A binary tree of the nodes' heads, and under each head its node.
Relatives relatives_across_nodes(Rank rank, unsigned root, unsigned channel) {
  const NodeRanks& nodes = rank.nodes();
  const unsigned node = nodes.node_of(rank.own);
  const unsigned head = head_of(rank, channel);
  const bool has_root = node == nodes.node_of(root);
  const auto size = static_cast<unsigned>(nodes[node].size());
  Relatives relatives;
  Heap{size, rank.tree_arity, has_root ? nodes.place_of(root) : head, false}.add_relatives(
      nodes.place_of(rank.own), relatives, [&](unsigned place) { return rank.gpu(nodes[node][place]); });
  if (nodes.place_of(rank.own) == head) {
    Heap{nodes.count(), 2, nodes.node_of(root), channel % 2 == 1}.add_relatives(
        node, relatives, [&](unsigned other) { return rank.gpu(nodes[other][head]); });
  }
  return relatives;
}

}  // namespace

// A chain along the ring, a binary tree or a star. Odd channels mirror the binary tree, so that leaves do the
// work of inner nodes there.
Relatives relatives_of(Rank rank, unsigned root, unsigned channel) {
  const Algorithm algorithm = rank.collective->algorithm;
  const bool is_tree = algorithm == Algorithm::kTree;
  if (is_tree && rank.collective->spans_nodes()) return relatives_across_nodes(rank, root, channel);
  const Communicator::Order& order =
      rank.collective->communicator->ring(algorithm == Algorithm::kRing ? channel : 0);
  const auto place_of = [&](unsigned wanted) {
    return static_cast<unsigned>(std::ranges::find(order, wanted) - order.begin());
  };
  const unsigned arity = algorithm == Algorithm::kRing ? 1 : is_tree ? rank.tree_arity : rank.ranks();
  Relatives relatives;
  Heap{rank.ranks(), arity, place_of(root), is_tree ? channel % 2 == 1 : adds(rank.kind())}.add_relatives(
      place_of(rank.own), relatives, [&](unsigned place) { return rank.gpu(order[place]); });
  return relatives;
}

unsigned tree_root(Rank rank, unsigned channel) {
  const bool is_odd = channel % 2 == 1;
  if (rank.collective->spans_nodes())
    return rank.nodes()[is_odd ? rank.nodes().count() - 1 : 0][head_of(rank, channel)];
  const Communicator::Order& order = rank.collective->communicator->ring(0);
  return is_odd ? order.back() : order.front();
}

Relatives relatives_on_rail(Rank rank, unsigned channel) {
  const NodeRanks& nodes = rank.nodes();
  const bool is_odd = channel % 2 == 1;
  Relatives relatives;
  Heap{nodes.count(), 2, is_odd ? nodes.count() - 1 : 0, is_odd}.add_relatives(
      nodes.node_of(rank.own), relatives,
      [&](unsigned node) { return rank.gpu(nodes[node][nodes.place_of(rank.own)]); });
  return relatives;
}

}  // namespace flitwise
