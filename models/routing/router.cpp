#include "models/routing/router.h"

#include <algorithm>
#include <bit>
#include <utility>
#include "models/base/random.h"
#include "models/routing/policies.h"

namespace flitwise {

Router::Router(RouteTable table, Routing routing, const Place& place, const ChipContext& context)
    : has_only_shortest_(routing.layering.all_layers() == routing.layering.layers),
      keeps_order_(what_is_kept_by(routing.config.spread, *context.policies) !=
                       RoutingPolicy::Keeps::kNothing &&
                   routing.layering.sets == 1),
      routing_(std::move(routing)),
      salt_(Random(mix(context.seed), place.stream)()),
      sprayer_(context.cells != nullptr ? kSprayedFlows : 0),
      loads_(place.loads),
      random_(salt_, "via") {
  policy_ = make_routing_policy(routing_.config.spread, *context.policies,
                                {{place.chip, place.ports, salt_},
                                 place.loads,
                                 routing_.line_bytes,
                                 routing_.starts_paths,
                                 routing_.parallel_links});
  set_tables(std::move(table));
}

// To the policy, the detours' lists follow those of the shortest routes.
void Router::set_tables(RouteTable shortest, RouteTable detours) {
  table_ = std::move(shortest);
  detours_ = std::move(detours);
  common_ports_.clear();
  ++version_;
  std::vector<unsigned> lengths;
  for (RouteTable* table : {&table_, &detours_}) {
    if (policy_->needs_sorted_ports()) table->sort_ports();
    for (unsigned route = 0; route < table->groups(); ++route) lengths.push_back(table->ports(route).size());
  }
  policy_->take_routes(lengths);
}

void Router::avoid(Port port) {
  table_.remove(port);
  detours_.remove(port);
  common_ports_.clear();
  ++version_;
}

Port Router::choose_for_group(const Packet& packet, std::span<const GpuId> members) {
  const unsigned own = table_.group_of(packet.src);
  const auto [entry, is_new] = common_ports_.try_emplace(packet.group);
  std::vector<Port>& ports = entry->second;
  if (is_new) {
    ports.assign(table_.ports(own).begin(), table_.ports(own).end());
    for (const GpuId member : members) {
      const std::span<const Port> leading = ports_to(member);
      std::erase_if(ports, [&](Port port) { return std::ranges::find(leading, port) == leading.end(); });
    }
  }
  return choose_among(ports, own, packet.dst, packet);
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
