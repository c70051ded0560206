#include "testbench/cosim/bench.h"

namespace flitwise {

bool Bench::next_episode() {
  constexpr std::uint64_t kShort = 100;
  constexpr std::uint64_t kLong = 2000;
  const std::uint64_t done = lockstep_->busy_cycles();
  if (done >= cycles_ || lockstep_->is_interrupted()) return false;
  const std::uint64_t length = episodes_ == 0 ? kLong : between(1, random.chance(0.3) ? kShort : kLong);
  episode_end_ = std::min(cycles_, done + length);
  ++episodes_;
  lockstep_->reset();
  return true;
}

bool Bench::directs(std::uint64_t cycles) {
  if (!goes_on() || (!is_whole_ && cycles > cycles_)) return false;
  lockstep_->reset();
  return true;
}

double Bench::rate() {
  const double share = random.uniform();
  return random.chance(0.25) ? 1 : 0.02 + (0.98 * share * share);
}

std::uint64_t Bench::number(unsigned bits) {
  const std::uint64_t any = random();
  const std::uint64_t power = random.chance(0.5) ? 0 : bit(random.below(bits));
  const std::uint64_t corner = power + random.below(5) - 2;
  return (random.chance(0.5) ? any : corner) & (~Word{0} >> (kWordBits - bits));
}

void Bench::fill(Bits mask, unsigned width, double density) {
  std::ranges::fill(mask, 0);
  for (unsigned i = 0; i < width; ++i) {
    if (random.chance(density)) set(mask, i);
  }
}

}  // namespace flitwise
