// What the hardware costs in power and in memory, from its settings alone.
#pragma once

#include "models/fabric/cell_profile.h"

namespace flitwise {

// Of one link of a tier, both ways. A lane draws the same with or without traffic.
double link_watts(const PortConfig& tier);
// Of all links.
double link_watts(const SystemConfig& config, const Topology& topology);

// In bytes.
struct SwitchSram {
  double total() const { return receive + core + replay + cells + reduction; }

  double receive = 0;
  double core = 0;  // with the output queues
  double replay = 0;
  double cells = 0;
  double reduction = 0;
};

// Of the switch that has the most.
SwitchSram switch_sram(const SystemConfig& config, const Topology& topology,
                       const std::vector<PortProfile>& tiers, const RoutePlan& plan);

}  // namespace flitwise
