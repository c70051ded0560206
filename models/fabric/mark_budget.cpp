#include "models/fabric/mark_budget.h"

#include <algorithm>

#include "models/gpu/io_die.h"
#include "models/switch/core_sizes.h"

namespace flitwise {

// On each leg: queue and wire for each cable, a replay or a codeword where those can be waited for, and for
// each hop its transfers and, where links may differ, the wait for a slower input. Then memory, and order or
// retry where paths do not keep order.
MarkBudget::MarkBudget(const SystemConfig& config, const std::vector<PortProfile>& tiers,
                       const RoutePlan& plan, bool links_can_fail, bool has_groups)
    : most_cables(plan.most_cables()) {
  constexpr unsigned kCellMarks = 2;  // grant and reorder
  bool waits = links_can_fail;
  bool differ = links_can_fail || config.topology.has_nics();
  for (const auto& [phy, link] : tiers) {
    const bool is_fixed = link.frame_capacity != Framer::kOnePacket;
    waits = waits || is_fixed || phy.loss_share(1) > 0 || link.pauses || phy.timing.group_time != 0;
    const LinkProfile& first = tiers.front().link;
    differ = differ || is_fixed || link.timing.slot.period() != first.timing.slot.period() ||
             link.timing.slot_bytes != first.timing.slot_bytes || link.overhead_bytes != first.overhead_bytes;
  }
  unsigned hop = 0;
  for (const SwitchConfig& each : config.switches)
    hop = std::max(hop, core_transfers(each) + (differ ? 1 : 0));
  const unsigned cable = waits ? 3 : 2;
  const unsigned ends = (config.has_cells() ? kCellMarks : 0) + (config.has_io_die ? IoDie::kMarks : 0);
  const unsigned rest =
      (config.keeps_order() && !links_can_fail && config.routing.classes == 1 ? 1 : 2) + (has_groups ? 1 : 0);
  const auto for_legs_of = [&](unsigned cables) {
    return (2 * ((cable * cables) + (hop * (cables - 1)) + ends)) + rest;
  };
  of_packet = for_legs_of(most_cables);
  if (plan.detours.layers == 0) return;
  // A detour may begin anywhere on a route.
  of_packet =
      std::max(of_packet, std::min<unsigned>(UINT8_MAX, for_legs_of(most_cables + plan.detours.cables)));
  before_last_hop = (of_packet / 2) - cable - hop - ends - rest;
  most_cables = of_packet / 4;
}

}  // namespace flitwise
