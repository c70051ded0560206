#pragma once

#include <flitwise/policy.h>
#include <cstdint>
#include <vector>

#include "models/blocks/weighted_arbiter.h"

namespace flitwise {

// The channel arbiter of rtl/link_controller.sv, for each port.
class WeightedRoundRobin final : public ChannelArbiter {
 public:
  explicit WeightedRoundRobin(const Context& context)
      : weights_(context.weights.data()), arbiters_(context.ports) {}

  Vc choose(Port port, std::uint32_t offered) override {
    WeightedArbiter& arbiter = arbiters_[port];
    const unsigned vc = arbiter.pick(offered);
    arbiter.commit(vc, weights_[vc]);
    return static_cast<Vc>(vc);
  }

 private:
  const std::uint8_t* weights_;
  std::vector<WeightedArbiter> arbiters_;
};

}  // namespace flitwise
