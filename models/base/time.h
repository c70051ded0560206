#pragma once

#include <flitwise/types.h>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace flitwise {

using Cycle = std::int64_t;  // the number of a clock edge or of a wire slot
using Wide = __uint128_t;    // sums of times

inline constexpr Time kSecond = 1'000'000 * kMicrosecond;
// No run passes this, so a sum of two times cannot overflow.
inline constexpr Time kLastTime = 3600 * kSecond;
// As a time or as a cycle: nothing is planned.
inline constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

inline Time from_ns(double ns) { return std::llround(ns * kNanosecond); }
constexpr double to_ns(Time time) { return static_cast<double>(time) / kNanosecond; }

constexpr double to_us(Time time) { return static_cast<double>(time) / kMicrosecond; }

template <class T>
constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

// Edge k falls at k periods. Converting a time costs a multiplication, not a division, and is exact
// (Granlund and Montgomery, 1994).
class Clock {
 public:
  explicit Clock(Time period = kNanosecond)
      : period_(period),
        shift_(std::bit_width(static_cast<std::uint64_t>(period - 1))),
        inverse_(static_cast<std::uint64_t>(ceil_div(Wide{1} << (63 + shift_), static_cast<Wide>(period)))) {}
  static Clock from_ghz(double ghz) { return Clock(from_ns(1 / ghz)); }

  Time period() const { return period_; }
  Time edge(Cycle cycle) const { return cycle * period_; }
  // The last edge at or before `time`.
  Cycle floor(Time time) const {
    const std::uint64_t twice = 2 * static_cast<std::uint64_t>(time);
    return static_cast<Cycle>(static_cast<std::uint64_t>((static_cast<Wide>(twice) * inverse_) >> 64) >>
                              shift_);
  }
  // The first edge at or after `time`.
  Cycle ceil(Time time) const { return floor(time + period_ - 1); }

 private:
  Time period_;
  std::uint64_t shift_;
  std::uint64_t inverse_;
};

// The time that a resource needs for a number of bytes, up to a packet's.
class ByteRate {
 public:
  explicit ByteRate(double gbyte_per_s) : scaled_(from_ns((1 << kFractionBits) / gbyte_per_s)) {}
  Time time_for(std::uint32_t bytes) const { return (scaled_ * bytes) >> kFractionBits; }

 private:
  static constexpr int kFractionBits = 12;
  Time scaled_;
};

}  // namespace flitwise
