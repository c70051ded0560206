// An allocator and a routing policy of one's own. Settings take their names after `--plugin own`.
#include <flitwise/policy.h>

#include <algorithm>
#include <tuple>

namespace {

// Grants requests in the order of their packets' arrival, wherever input and output are still free.
class OldestFirst final : public flitwise::Allocator {
 public:
  explicit OldestFirst(const Context& context) : ports_(context.ports), queues_(context.queues) {}

  void allocate(const Requests& requests, std::vector<Grant>& grants) override {
    std::vector<std::tuple<flitwise::Time, flitwise::Port, flitwise::Port>> by_age;
    for (unsigned input = 0; input < ports_; ++input) {
      for (unsigned output = 0; output < ports_; ++output) {
        if (requests.has(input, output))
          by_age.emplace_back(queues_->head(input, output).arrived, input, output);
      }
    }
    std::ranges::sort(by_age);
    for (const auto& [arrived, input, output] : by_age) {
      const Grant wanted{input, output};
      const auto conflicts = [&](Grant made) {
        return made.input == wanted.input || made.output == wanted.output;
      };
      if (std::ranges::none_of(grants, conflicts)) grants.push_back(wanted);
    }
  }

 private:
  unsigned ports_;
  const Queues* queues_;
};

// Destination modulo the number of ports. In a full fat tree no two flows of a shift then share a link.
struct ByDestination final : flitwise::RoutingPolicy {
  explicit ByDestination(const Context& /*context*/) {}

  flitwise::Port choose(const Query& query) override { return query.ports[query.dst % query.ports.size()]; }
};

}  // namespace

FLITWISE_POLICIES(policies) {
  policies.add_allocator<OldestFirst>("oldest_first");
  policies.add_routing<ByDestination>("by_destination", flitwise::RoutingPolicy::Keeps::kFlows);
}
