#pragma once

#include "models/fabric/fabric.h"
#include "testbench/workload/collective.h"
#include "testbench/workload/flow_network.h"

namespace flitwise {

// What a user has fixed. The rest is `auto`.
struct Overrides {
  std::optional<Algorithm> algorithm;
  std::optional<Protocol> protocol;
};

// Why the system cannot run this kind of collective as wished, or nothing.
std::string_view obstacle_to(CollectiveKind kind, const NodeRanks& nodes, const Overrides& overrides,
                             const SystemConfig& config);
// Throws an InputError unless the system can run this kind of collective as wished.
void require_possible(CollectiveKind kind, const NodeRanks& nodes, const Overrides& overrides,
                      const SystemConfig& config);

// Sets the algorithm and the protocol of collectives to those with the least estimated time, by NCCL's tables
// or by a dry run. No result is taken from an estimate.
class MethodChooser {
 public:
  // Both must outlive this.
  MethodChooser(const SystemConfig& config, const Topology& topology)
      : config_(&config), topology_(&topology) {}

  void choose(Collective& collective, const Overrides& overrides);

 private:
  const SystemConfig* config_;
  const Topology* topology_;
  std::optional<FlowNetwork> network_;  // made when there first is a choice
};

}  // namespace flitwise
