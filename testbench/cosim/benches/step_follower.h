#pragma once

#include <fmt/format.h>

#include "models/interfaces/probe.h"
#include "testbench/cosim/bench.h"

namespace flitwise {

// What the followers of a TwinStep share.
template <class Twin>
class StepFollower : public Lockstep {
 public:
  using Lockstep::Lockstep;

  virtual void compare(const typename Twin::Inputs& in, const typename Twin::Outputs& out) = 0;

  void follow(Probe& probe) {
    probe.on<TwinStep<Twin>>([this](const TwinStep<Twin>& event) { compare(event.in, event.out); });
  }
  // For the methods that clock a twin through several cycles.
  auto steps() {
    return [this](const auto& in, const auto& out) { compare(in, out); };
  }

  // Now and then a gap, over which the twin's outputs are these.
  void maybe_rest(Bench& bench, const typename Twin::Outputs& out) {
    if (!bench.random.chance(0.003)) return;
    compare({}, out);
    repeat(static_cast<Cycle>(bench.between(1, 2 * kSettlingCycles)));
  }

 protected:
  // A number of the shape. Throws InputError if it is more than the twin can follow.
  unsigned size_up_to(unsigned most, unsigned index = 0) const {
    if (size(index) <= most) return size(index);
    throw InputError(fmt::format("{} is built for {}, but the model goes up to {} where that has {}",
                                 instance(), shape().name(), most, size(index)));
  }
};

}  // namespace flitwise
