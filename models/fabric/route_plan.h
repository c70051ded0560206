#pragma once

#include "models/fabric/detours.h"

namespace flitwise {

// The routes of a sound fabric, and the virtual channels that they run on.
struct RoutePlan {
  Routes routes;
  unsigned vcs = 2;
  unsigned layers = 1;  // as in LayerRule
  unsigned sets = 1;
  DetourLimits detours{};
  bool lacks_detour_layers = false;  // a link has too few virtual channels for them all

  unsigned all_layers() const { return (sets * layers) + detours.layers; }
  // On any route but a detour.
  unsigned most_cables() const { return sets * routes.most_cables; }
  // For a fabric whose links can fail. It adds layers, as many as a link has room for.
  void allow_detours(const SystemConfig& config);
  LayerRule rule_at(const Topology& topology, ChipId chip) const;
};

// Throws an InputError that names a cycle if the routes can deadlock, unless the settings allow it.
RoutePlan plan_routes(const Topology& topology, const SystemConfig& config);

}  // namespace flitwise
