#include "models/routing/router.h"

#include <algorithm>
#include <bit>
#include <utility>
#include "models/base/random.h"
#include "models/routing/policies.h"

namespace flitwise {

Router::Router(RouteTable table, const Routing& routing, const Place& place, const ChipContext& context)
    : salt_(Random(mix(context.seed), place.stream)()),
      policy_(make_routing_policy(routing.config.spread, *context.policies,
                                  {{place.chip, place.ports, salt_},
                                   place.loads,
                                   routing.line_bytes,
                                   routing.starts_paths,
                                   routing.parallel_links})),
      layering_(routing.layering),
      line_bytes_(routing.line_bytes),
      keeps_order_(what_is_kept_by(routing.config.spread, *context.policies) !=
                   RoutingPolicy::Keeps::kNothing),
      sprayer_(context.cells != nullptr ? kSprayedFlows : 0) {
  set_table(std::move(table));
}

void Router::set_table(RouteTable table) {
  table_ = std::move(table);
  common_ports_.clear();
  if (policy_->needs_sorted_ports()) table_.sort_ports();
  std::vector<unsigned> lengths(table_.groups());
  for (unsigned route = 0; route < lengths.size(); ++route) lengths[route] = table_.ports(route).size();
  policy_->take_routes(lengths);
}

Port Router::choose_for_group(const Packet& packet, std::span<const GpuId> members) {
  const unsigned own = table_.group_of(packet.src);
  const auto [entry, is_new] = common_ports_.try_emplace(packet.group);
  std::vector<Port>& ports = entry->second;
  if (is_new) {
    ports.assign(table_.ports(own).begin(), table_.ports(own).end());
    for (const GpuId member : members) {
      const std::span<const Port> leading = table_.ports(table_.group_of(member));
      std::erase_if(ports, [&](Port port) { return std::ranges::find(leading, port) == leading.end(); });
    }
  }
  return choose_among(ports, own, packet);
}

// A flow is a destination and a virtual channel; several may share an entry.
Port Router::spray(std::span<const Port> ports, const Packet& cell) {
  const auto flow = static_cast<unsigned>((cell.dst + (cell.vc * kGoldenStep >> 32)) % kSprayedFlows);
  const CellSprayer::Inputs in{.cell = true,
                               .flow = flow,
                               .paths = static_cast<unsigned>(ports.size()),
                               .offset = static_cast<unsigned>(scale(mix(salt_ + flow), ports.size()))};
  const CellSprayer::Outputs out = sprayer_.eval(in);
  probe.show<TwinStep<CellSprayer>>(in, out);
  sprayer_.tick(in);
  return ports[out.path];
}

}  // namespace flitwise
