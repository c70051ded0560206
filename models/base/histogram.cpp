#include "models/base/histogram.h"

#include <algorithm>

#include <cmath>

namespace flitwise {

void Histogram::merge(const Histogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t index = 0; const Bucket& added : other.buckets_) {
    Bucket& bucket = buckets_[index++];
    bucket = {bucket.count + added.count, std::max(bucket.greatest, added.greatest)};
  }
  count_ += other.count_;
  sum_ += other.sum_;
  min_ = std::min(min_, other.min_);
}

double Histogram::mean_ns() const {
  return static_cast<double>(sum_) / static_cast<double>(count_) / kNanosecond;
}

Time Histogram::quantile(double share) const {
  const double rank = std::max(1.0, std::ceil(share * static_cast<double>(count_)));
  std::uint64_t seen = 0;
  for (const Bucket& bucket : buckets_) {
    seen += bucket.count;
    if (static_cast<double>(seen) >= rank) return bucket.greatest;
  }
  return max();
}

}  // namespace flitwise
