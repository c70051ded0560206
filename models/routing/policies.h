#pragma once

#include <flitwise/policy.h>
#include <memory>
#include <string>
#include <string_view>

namespace flitwise {

// As routing.spread, this name also puts cell edges into the fabric.
inline constexpr std::string_view kCellSpray = "cell_spray";

const Policies& built_in_policies();

// A name is looked up among the built-in policies, and then among the user's `own`. One of those is wrapped
// so that an illegal answer, or an exception, ends the run with a CheckFailure that names it.
std::unique_ptr<RoutingPolicy> make_routing_policy(const std::string& name, const Policies& own,
                                                   const RoutingPolicy::Context& context);
std::unique_ptr<Allocator> make_allocator(const std::string& name, const Policies& own,
                                          const Allocator::Context& context);
std::unique_ptr<ChannelArbiter> make_channel_arbiter(const std::string& name, const Policies& own,
                                                     const ChannelArbiter::Context& context);

RoutingPolicy::Keeps what_is_kept_by(const std::string& routing_policy, const Policies& own);

}  // namespace flitwise
