#pragma once

#include <memory>

#include "testbench/cosim/coverage.h"
#include "testbench/cosim/lockstep.h"

namespace flitwise {

// One run of `flitwise verify`: a block's RTL at one shape, and the random stream of its stimulus. The run is
// a series of episodes, each of which starts with a reset in the middle of whatever was going on. The random
// ones draw their own settings and rates. Directed ones follow, and go to the ends of the shape.
class Bench {
 public:
  // A run that `is_whole` has every directed episode, however long.
  Bench(Lockstep::Setup setup, std::uint64_t cycles, bool is_whole)
      : random(setup.seed, "stimulus"), setup_(std::move(setup)), cycles_(cycles), is_whole_(is_whole) {}

  // Once.
  template <class Follower, class... More>
  Follower& make(More&&... more) {
    lockstep_ = std::make_unique<Follower>(setup_, std::forward<More>(more)...);
    return static_cast<Follower&>(*lockstep_);
  }
  // Null until it is made.
  const Lockstep* lockstep() const { return lockstep_.get(); }
  unsigned size(unsigned index = 0) const { return setup_.shape.sizes.at(index); }
  bool checks_contract() const { return setup_.compare == Compare::kContract; }

  // False when the random episodes are over.
  bool next_episode();
  bool in_episode() const { return lockstep_->busy_cycles() < episode_end_ && !lockstep_->is_interrupted(); }

  // Begins a directed episode of about so many cycles, unless all the random ones together are shorter.
  bool directs(std::uint64_t cycles);
  // The same, for one that is sure to bring about this cover point if it comes to its end.
  template <class Run>
  void direct(const std::string& point, std::uint64_t cycles, Run run) {
    CoverPoint& covered = coverage.point(point);
    if (!directs(cycles)) return;
    run();
    covered.hit_if(goes_on());
  }
  // Until an interruption.
  bool goes_on() const { return !lockstep_->is_interrupted(); }
  // The frames or packets of an episode that is to carry counters far: beyond 16 bits, and on in a long run.
  std::uint64_t marathon() const { return std::max(bit(16) + bit(8), cycles_ / 4); }

  // From `least` to `most`, both included.
  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + random.below(most - least + 1);
  }
  // A probability that is often near 0 or exactly 1.
  double rate();
  // Of this many bits, and often a corner: near zero, near a power of two, or all ones.
  std::uint64_t number(unsigned bits);
  // Sets each of the first `width` bits with this probability, and clears the others.
  void fill(Bits mask, unsigned width, double density);

  Random random;
  Coverage coverage;

 private:
  Lockstep::Setup setup_;
  std::uint64_t cycles_;
  bool is_whole_;
  std::uint64_t episodes_ = 0;
  std::uint64_t episode_end_ = 0;
  std::unique_ptr<Lockstep> lockstep_;
};

}  // namespace flitwise
