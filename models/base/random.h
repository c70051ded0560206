#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "models/base/time.h"

namespace flitwise {

// The SplitMix64 finaliser (Steele, Lea and Flood, 2014).
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// The multiples of the golden ratio fall almost evenly between 0 and 1.
inline constexpr std::uint64_t kGoldenStep = 0x9e3779b97f4a7c15;

// Maps a uniform 64-bit value onto 0..count-1 by its high bits.
constexpr std::uint64_t scale(std::uint64_t value, std::uint64_t count) {
  return static_cast<std::uint64_t>((static_cast<Wide>(value) * count) >> 64);
}

// A stream with 8 bytes of state, named so that no other stream's use can change it.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view name, std::uint64_t index = 0)
      : state_(mix(seed + kGoldenStep)) {
    for (const char letter : name) state_ = mix(state_ + static_cast<unsigned char>(letter));
    state_ = mix(state_ + index);
  }

  using result_type = std::uint64_t;  // NOLINT(readability-identifier-naming): as distributions need it
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  std::uint64_t operator()() { return mix(state_ += kGoldenStep); }
  std::uint64_t below(std::uint64_t count) { return scale((*this)(), count); }
  // In (0, 1].
  double uniform() { return static_cast<double>(((*this)() >> 11) + 1) * 0x1p-53; }
  bool chance(double probability) { return uniform() <= probability; }
  // Unlike std::shuffle, the same with every standard library.
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_;
};

// The number of failed Bernoulli trials before a success, in one draw. Exact for probabilities far below
// the machine epsilon, such as that of an uncorrectable codeword.
class Gap {
 public:
  static constexpr std::int64_t kLongest = std::int64_t{1} << 61;

  explicit Gap(double probability) : scale_(1 / std::log1p(-probability)) {}

  std::int64_t operator()(Random& random) const {
    const double gap = std::log(random.uniform()) * scale_;
    return gap < static_cast<double>(kLongest) ? static_cast<std::int64_t>(gap) : kLongest;
  }

 private:
  double scale_;
};

}  // namespace flitwise
