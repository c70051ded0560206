#pragma once

#include <map>
#include <utility>
#include <vector>

#include "models/fabric/topology.h"
#include "models/kernel/loss_reporter.h"

namespace flitwise {

// The reports of lost packets that are under way on the control channel, and whom they are for.
class LossReports {
 public:
  LossReports(const Topology& topology, bool has_edges_in_switches)
      : topology_(&topology), has_edges_in_switches_(has_edges_in_switches) {}

  // Those of one chip must come in its own order.
  void post(Time arrival, const Loss& loss) { under_way_.emplace(std::pair(arrival, loss.chip), loss); }
  Time next_arrival() const { return under_way_.empty() ? kNever : under_way_.begin()->first.first; }
  Loss take() { return under_way_.extract(under_way_.begin()).mapped(); }

  // A cell's edge, the switches that may hold a member's entry, or else the GPU that made the request.
  std::vector<ChipId> readers(const Loss& loss);

 private:
  ChipId nearest_switch_of(GpuId gpu, ChipId from) const;

  const Topology* topology_;
  bool has_edges_in_switches_;
  std::multimap<std::pair<Time, ChipId>, Loss> under_way_;
  std::map<std::pair<GpuId, ChipId>, ChipId> nearest_;
};

}  // namespace flitwise
