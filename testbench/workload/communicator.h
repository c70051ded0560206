#pragma once

#include <vector>

#include "testbench/workload/node_ranks.h"

namespace flitwise {

// GPUs that run collectives together, and the rings that they use.
class Communicator {
 public:
  using Order = std::vector<unsigned>;  // of ranks

  // A rank is a position in `gpus`. Where the GPUs are wired to each other, `channels` rings share those
  // links evenly. Across nodes, they leave each node by each of its GPUs in turn.
  Communicator(std::vector<GpuId> gpus, const Topology& topology, unsigned channels);

  unsigned ranks() const { return static_cast<unsigned>(gpus_.size()); }
  const std::vector<GpuId>& gpus() const { return gpus_; }
  GpuId gpu(unsigned rank) const { return gpus_[rank]; }
  unsigned rank_of(GpuId gpu) const;
  const NodeRanks& nodes() const { return nodes_; }
  // Adds the GPUs of each node, as groups in which switches may multicast and reduce.
  void add_groups_to(Groups& groups) const;
  const Order& ring(unsigned channel) const { return rings_[channel % rings_.size()]; }

 private:
  std::vector<GpuId> gpus_;
  NodeRanks nodes_;
  std::vector<Order> rings_;
};

}  // namespace flitwise
