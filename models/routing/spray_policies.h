#pragma once

#include <flitwise/policy.h>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/base/random.h"

namespace flitwise {

// The ports of a route take turns. Requests and responses have a round each.
class PacketSpray : public RoutingPolicy {
 public:
  explicit PacketSpray(const Context& context) : salt_(context.seed) {}

  Port choose(const Query& query) override { return query.ports[next_turn(query)]; }

  // Chips start their rounds at different ports.
  void take_routes(std::span<const unsigned> lengths) override {
    Random random(salt_, "turns");
    turns_.resize(2 * lengths.size());
    for (std::size_t i = 0; i < turns_.size(); ++i)
      turns_[i] = static_cast<std::uint16_t>(random.below(lengths[i / 2]));
  }

 protected:
  unsigned next_turn(const Query& query) {
    std::uint16_t& turn = turns_[(2 * query.route) + (query.vc % 2)];
    return turn = static_cast<std::uint16_t>(turn + 1U < query.ports.size() ? turn + 1 : 0);
  }

 private:
  std::uint64_t salt_;
  std::vector<std::uint16_t> turns_;
};

// The less loaded of two: the port whose turn it is, and another at random. Taking the best of all would send
// a whole cycle's packets to one port, and cost a comparator tree.
class Adaptive final : public PacketSpray {
 public:
  explicit Adaptive(const Context& context)
      : PacketSpray(context), loads_(context.loads), random_(context.seed, "adaptive") {}

  Port choose(const Query& query) override {
    const std::span<const Port> ports = query.ports;
    const unsigned turn = next_turn(query);
    const Port other = ports[(turn + 1 + random_.below(ports.size() - 1)) % ports.size()];
    return loads_->load(other, query.vc) < loads_->load(ports[turn], query.vc) ? other : ports[turn];
  }

 private:
  Loads* loads_;
  Random random_;
};

}  // namespace flitwise
