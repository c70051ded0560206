#pragma once

#include <cstdint>
#include <vector>

#include "models/base/time.h"

namespace flitwise {

// Delivered bytes over time, in a bounded number of equal bins. The bins double in width as the run grows.
class Goodput {
 public:
  struct Row {
    double time_ns;  // the end of the bin
    double gbyte_per_s;
  };

  void add(Time time, std::uint64_t bytes) {
    while (bin_.floor(time) >= kBins) [[unlikely]] {
      widen();
    }
    bytes_[bin_.floor(time)] += bytes;
  }
  void add_evenly(Time start, Time length, std::uint64_t bytes);
  void merge(const Goodput& other);
  // From 0 to `end`, which no delivery may pass.
  std::vector<Row> rows(Time end) const;

 private:
  static constexpr Cycle kBins = 256;

  void widen();

  Clock bin_{125 * kNanosecond};
  std::vector<std::uint64_t> bytes_ = std::vector<std::uint64_t>(kBins);
};

// From a fault until the rate stays within 3% of its final level. The last fifth of the time after the fault
// is left out, as a job may be draining then; the final level is the mean of the fifth before it.
double recovery_time_ns(const std::vector<Goodput::Row>& rows, double fault_ns);

}  // namespace flitwise
