#pragma once

#include <vector>

#include "models/fabric/topology.h"

namespace flitwise {

// GPUs that run collectives together, and the rings that they use.
class Communicator {
 public:
  using Order = std::vector<unsigned>;  // of ranks

  // A rank is a position in `gpus`. Where the GPUs are wired to each other, `channels` rings share those
  // links evenly.
  Communicator(std::vector<GpuId> gpus, const Topology& topology, unsigned channels);

  unsigned ranks() const { return static_cast<unsigned>(gpus_.size()); }
  const std::vector<GpuId>& gpus() const { return gpus_; }
  GpuId gpu(unsigned rank) const { return gpus_[rank]; }
  unsigned rank_of(GpuId gpu) const;
  const Order& ring(unsigned channel) const { return rings_[channel % rings_.size()]; }

 private:
  std::vector<GpuId> gpus_;
  std::vector<Order> rings_;
};

}  // namespace flitwise
