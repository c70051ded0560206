#include "models/routing/policies.h"

#include <memory>
#include <string>

#include "models/routing/hash_policies.h"
#include "models/routing/islip_policy.h"
#include "models/routing/policy_guards.h"
#include "models/routing/spray_policies.h"
#include "models/routing/weighted_policy.h"

namespace flitwise {

const Policies& built_in_policies() {
  static const Policies policies = [] {
    using enum RoutingPolicy::Keeps;
    Policies all;
    all.add_routing<FlowHash>("flow_hash", kFlows);
    all.add_routing<AddressHash>("address_hash", kLines);
    all.add_routing<PacketSpray>("packet_spray");
    all.add_routing<LineHash>(std::string(kCellSpray), kLines);  // for what is not cut into cells
    all.add_routing<Adaptive>("adaptive");
    all.add_allocator<IslipPolicy>("islip");
    all.add_arbiter<WeightedRoundRobin>("weighted_round_robin");
    return all;
  }();
  return policies;
}

std::unique_ptr<RoutingPolicy> make_routing_policy(const std::string& name, const Policies& own,
                                                   const RoutingPolicy::Context& context) {
  const auto& built_in = built_in_policies().routings();
  return built_in.contains(name) ? built_in.at(name).make(context)
                                 : guarded(name, own.routings().at(name), context);
}

std::unique_ptr<Allocator> make_allocator(const std::string& name, const Policies& own,
                                          const Allocator::Context& context) {
  const auto& built_in = built_in_policies().allocators();
  return built_in.contains(name) ? built_in.at(name)(context)
                                 : guarded(name, own.allocators().at(name), context);
}

std::unique_ptr<ChannelArbiter> make_channel_arbiter(const std::string& name, const Policies& own,
                                                     const ChannelArbiter::Context& context) {
  const auto& built_in = built_in_policies().arbiters();
  return built_in.contains(name) ? built_in.at(name)(context)
                                 : guarded(name, own.arbiters().at(name), context);
}

RoutingPolicy::Keeps what_is_kept_by(const std::string& routing_policy, const Policies& own) {
  const Policies& owner = built_in_policies().routings().contains(routing_policy) ? built_in_policies() : own;
  return owner.routings().at(routing_policy).keeps;
}

}  // namespace flitwise
