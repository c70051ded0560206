#include "models/kernel/shard.h"

#include <algorithm>
#include <utility>

#include "models/base/check.h"

namespace flitwise {
namespace {

// Small nodes are warmed so many at a time, for their cache misses to overlap.
constexpr std::size_t kBatch = 8;

}  // namespace

void Shard::take_nodes(std::vector<Node*> nodes, unsigned side) {
  wake_.at(side).resize(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i]->calendar().keep_wake_in(wake_.at(side)[i]);
  nodes_.at(side) = std::move(nodes);
}

Time Shard::next_work(unsigned side) const {
  Time next = kNever;
  for (const Time wake : wake_.at(side)) next = std::min(next, wake);
  return next;
}

bool Shard::find_due(unsigned side, Time until) {
  due_.resize(wake_.at(side).size());
  std::size_t count = 0;
  for (Node* const* node = nodes_.at(side).data(); const Time wake : wake_.at(side)) {
    due_[count] = *node++;
    count += wake < until ? 1 : 0;
  }
  due_.resize(count);
  return count != 0;
}

// The other nodes finish the window, so that neither their order nor their threads decide what is reported.
void Shard::advance(Node& node, Time until) {
  try {
    node.advance(until);
  } catch (const CheckFailure& broken) {
    const std::string text = node.name() + ": " + broken.what();
    failure = std::min(text, failure.value_or(text));
  }
}

void Shard::advance_due(Time until) {
  const bool has_many_nodes = nodes_[0].size() + nodes_[1].size() > kNodesInCache;
  const bool is_cold = has_many_nodes || packets.made() > kPacketsInCache;
  for (std::size_t first = 0; first < due_.size(); first += kBatch) {
    const std::span batch = std::span(due_).subspan(first, std::min(kBatch, due_.size() - first));
    if (has_many_nodes) {
      for (const Node* node : batch) node->warm();
    }
    for (Node* node : batch) {
      if (is_cold) node->warm_traffic(until);
      advance(*node, until);
    }
  }
}

}  // namespace flitwise
