#pragma once

#include <vector>

#include "models/fabric/route_plan.h"
#include "models/fabric/tier_profile.h"

namespace flitwise {

// How many timestamps the packets of a fabric need room for.
struct MarkBudget {
  MarkBudget(const SystemConfig& config, const std::vector<PortProfile>& tiers, const RoutePlan& plan,
             bool links_can_fail, bool has_groups);

  unsigned of_packet;
  unsigned before_last_hop = 0;  // of one leg of a detour
  unsigned most_cables;          // that a leg can then have
};

}  // namespace flitwise
