#pragma once

#include <optional>
#include <vector>

#include "models/fabric/route_plan.h"
#include "models/fabric/tier_profile.h"
#include "models/fabric/topology.h"

namespace flitwise {

// Under cell_spray, throws an InputError for a fabric that cannot carry cells.
void require_cell_support(const SystemConfig& config, const Topology& topology, unsigned vcs,
                          unsigned layers);

// Nothing unless routing.spread is cell_spray.
std::optional<CellProfile> cell_profile(const SystemConfig& config, const Topology& topology,
                                        const RoutePlan& plan, const std::vector<PortProfile>& tiers);

}  // namespace flitwise
