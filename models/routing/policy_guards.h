#pragma once

#include <flitwise/policy.h>
#include <memory>
#include <string>

namespace flitwise {

// Each makes a user's policy, behind the same interface, and checks its questions and answers. A policy that
// cannot be made is an InputError.
std::unique_ptr<RoutingPolicy> guarded(const std::string& name, const Policies::Routing& entry,
                                       const RoutingPolicy::Context& context);
std::unique_ptr<Allocator> guarded(const std::string& name, const Policies::Factory<Allocator>& make,
                                   const Allocator::Context& context);
std::unique_ptr<ChannelArbiter> guarded(const std::string& name,
                                        const Policies::Factory<ChannelArbiter>& make,
                                        const ChannelArbiter::Context& context);

}  // namespace flitwise
