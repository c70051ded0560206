#pragma once

#include <vector>

#include "models/fabric/routes.h"

namespace flitwise {

struct DetourLimits {
  unsigned layers = 0;  // of virtual channels; 0 where there are no detours
  unsigned cables = 0;
  bool through_gpus = false;
};

// For each chip, its ports on the shortest surviving paths to each GPU that `shortest` leaves some chip
// without a route to. Of those paths it takes the ones that climb the fewest layers.
std::vector<RouteTable> detour_routes(const Topology& topology, const std::vector<RouteTable>& shortest,
                                      const LinkShare& share, const DetourLimits& limits);

}  // namespace flitwise
