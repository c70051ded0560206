#include "models/fabric/route_plan.h"

#include <algorithm>
#include <string>

#include "models/base/check.h"
#include "models/fabric/channel_graph.h"

namespace flitwise {

LayerRule RoutePlan::rule_at(const Topology& topology, ChipId chip) const {
  LayerRule rule{
      .layers = layers, .width = vcs / all_layers(), .sets = sets, .detour_layers = detours.layers};
  for (std::size_t port = 0; all_layers() > 1 && port < topology.ports(chip).size(); ++port)
    rule.sides.push_back(topology.side(chip, static_cast<Port>(port)));
  return rule;
}

// A detour in a tree turns up again once. Elsewhere a shortest route may do so already.
void RoutePlan::allow_detours(const SystemConfig& config) {
  const TopologyConfig& topology = config.topology;
  const bool has_other_ways = topology.has_nodes() || (topology.kind != TopologyKind::kMultiPlane &&
                                                       topology.kind != TopologyKind::kPcieTree);
  if (!config.detours || config.has_cells() || !has_other_ways) return;
  const unsigned width = vcs / all_layers();
  const unsigned wanted = topology.is_tree() ? 2 : 3;
  lacks_detour_layers = vcs + (wanted * width) > kMaxVcs;
  detours = {.layers = std::min(wanted, (kMaxVcs - vcs) / width),
             .cables = (2 * routes.most_cables) + 2,
             .through_gpus = config.gpus_may_forward()};
  vcs += detours.layers * width;
}

RoutePlan plan_routes(const Topology& topology, const SystemConfig& config) {
  RoutePlan plan{.routes = shortest_routes(topology)};
  const ChannelGraph graph(topology, plan.routes.tables, kMaxLayers);
  // A turn that could close a ring need not lie on one, so fewer layers may do than the routes would climb.
  unsigned enough = 1;
  while (enough <= kMaxLayers && !graph.find_cycle_with(enough).empty()) ++enough;
  plan.sets = config.non_minimal == NonMinimal::kNone ? 1 : 2;
  const unsigned pair = 2 * config.routing.classes * plan.sets;  // of channels, for each class in each set
  const unsigned needed = pair * std::min(enough, kMaxLayers);
  plan.vcs = config.routing.virtual_channels.value_or(needed);
  if (plan.vcs > kMaxVcs) {
    throw InputError(
        (config.routing.classes == 1
             ? "these routes need "
             : "on these routes, " + std::to_string(config.routing.classes) + " traffic classes need ") +
        std::to_string(needed) + " virtual channels, and a link has at most " + std::to_string(kMaxVcs));
  }
  plan.layers = std::max(1U, std::min(plan.vcs, needed) / pair);
  if (plan.vcs % (pair * plan.layers) != 0) {
    throw InputError("these routes use virtual channels in sets of " + std::to_string(needed) +
                     ", so some of " + std::to_string(plan.vcs) +
                     " would stay idle; use a multiple, or auto");
  }
  if (config.allow_deadlock || plan.layers == enough) return plan;
  const std::string remedy = enough <= kMaxLayers && needed <= kMaxVcs
                                 ? "set routing.virtual_channels to " + std::to_string(needed) + " or auto"
                                 : "shorten the routes, or number the chips in order along them";
  throw InputError("with " + std::to_string(plan.vcs) +
                   " virtual channels the routes can deadlock, as these channels form a cycle: " +
                   graph.describe(graph.find_cycle_with(plan.layers), 0, 2) + "; " + remedy +
                   ", or run it anyway with routing.allow_deadlock = true");
}

}  // namespace flitwise
