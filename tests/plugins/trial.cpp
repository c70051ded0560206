// Policies for tests/cli/test_plugins.py.
#include <flitwise/policy.h>

#include <bit>

namespace {

struct HighestFirst final : flitwise::ChannelArbiter {
  explicit HighestFirst(const Context& /*context*/) {}
  flitwise::Vc choose(flitwise::Port /*port*/, std::uint32_t offered) override {
    return std::bit_width(offered) - 1;
  }
};

struct GrantsAll final : flitwise::Allocator {
  explicit GrantsAll(const Context& context) : ports(context.ports) {}

  void allocate(const Requests& requests, std::vector<Grant>& grants) override {
    for (unsigned input = 0; input < ports; ++input) {
      if (requests.has(input, 0)) grants.push_back({static_cast<flitwise::Port>(input), 0});
    }
  }

  unsigned ports;
};

struct PortZero final : flitwise::RoutingPolicy {
  explicit PortZero(const Context& /*context*/) {}
  flitwise::Port choose(const Query& /*query*/) override { return 0; }
};

}  // namespace

FLITWISE_POLICIES(policies) {
  policies.add_arbiter<HighestFirst>("highest_first");
  policies.add_allocator<GrantsAll>("grants_all");
  policies.add_routing<PortZero>("port_zero");
}
