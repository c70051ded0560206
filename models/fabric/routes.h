#pragma once

#include <functional>
#include <vector>

#include "models/fabric/topology.h"
#include "models/routing/route_table.h"

namespace flitwise {

// The share of its rate that the link at a port has left, from 0 to 1.
using LinkShare = std::function<double(ChipId, Port)>;

struct Routes {
  std::vector<RouteTable> tables;  // by chip
  unsigned most_cables = 0;        // on any route
  double mean_cables = 0;          // on the shortest route, over all pairs of different GPUs
};

// For each chip, its ports on a shortest path of the whole topology to each GPU. A GPU's route to itself
// turns round in a switch. A port is listed in proportion to the rate that its paths have left, and not at
// all if they are cut. So the routes after a fault are among those that were checked for deadlock. Throws an
// InputError if the wiring does not join two GPUs.
Routes shortest_routes(const Topology& topology, const LinkShare& share = {});

}  // namespace flitwise
