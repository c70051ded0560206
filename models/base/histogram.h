#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "models/base/time.h"

namespace flitwise {

// Times in buckets that are at most 0.1% wide. Minimum, maximum and mean are exact. The order of additions
// changes nothing.
class Histogram {
 public:
  void add(Time time) {
    const std::size_t index = bucket_of(time);
    if (index >= buckets_.size()) [[unlikely]] {
      buckets_.resize(index + 1);
    }
    Bucket& bucket = buckets_[index];
    ++bucket.count;
    bucket.greatest = std::max(bucket.greatest, time);
    ++count_;
    sum_ += static_cast<std::uint64_t>(time);
    min_ = std::min(min_, time);
  }
  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  // These need a count above zero.
  Time min() const { return min_; }
  Time max() const { return buckets_.back().greatest; }
  double mean_ns() const;
  // By nearest rank: the greatest time seen in the bucket that holds that rank.
  Time quantile(double share) const;

 private:
  struct Bucket {
    std::uint64_t count = 0;
    Time greatest = 0;
  };

  static std::size_t bucket_of(Time time) {
    constexpr int kPrecisionBits = 10;
    const auto value = static_cast<std::uint64_t>(time);
    const int shift = static_cast<int>(std::bit_width(value | (1U << kPrecisionBits))) - kPrecisionBits - 1;
    return (static_cast<std::size_t>(shift) << kPrecisionBits) + (value >> shift);
  }

  std::vector<Bucket> buckets_;
  std::uint64_t count_ = 0;
  Wide sum_ = 0;
  Time min_ = kNever;
};

}  // namespace flitwise
