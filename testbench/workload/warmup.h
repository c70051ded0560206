#pragma once

#include <cstdint>
#include <vector>

#include "models/fabric/fabric.h"

namespace flitwise {

// What synthetic traffic has done so far.
struct Flow {
  std::uint64_t taken = 0;  // operations, by the GPUs
  std::uint64_t ended = 0;  // a posted store that is lost never does
  std::uint64_t delivered_bytes = 0;
  Time operation_time = 0;  // of one at the rate of a GPU's links

  std::uint64_t under_way() const { return taken - ended; }
  void merge(const Flow& other);
};

// Decides when a fabric has settled under its traffic. It looks at fixed simulated times, ever further apart.
//
// By Little's law, throughput and latency are steady once the number of operations under way is. That number
// may grow for very long in a slight overload, so in the end a steady throughput will do.
class Warmup {
 public:
  // kFallingBehind: the job's throughput has settled, but it has ever more under way.
  enum class Verdict : std::uint8_t { kGoOn, kSettled, kFallingBehind, kGivenUp };

  // Looks are at multiples of `step`. A longer measurement, of `duration`, is worth a longer wait.
  Warmup(const Fabric& fabric, Time step, Time duration);

  Time next_look() const { return next_look_; }
  // At that time. Both must have settled.
  Verdict look(const Flow& job, const Flow& background);

 private:
  struct Sample {
    Time time = 0;
    Flow flow;
  };
  using History = std::vector<Sample>;  // from time 0

  // `patience` is in round trips, after which a steady throughput will do.
  Verdict judge(const History& history, int patience) const;
  Time last_upset(Time now) const;

  const Fabric* fabric_;
  Time step_;
  Time idle_round_trip_;  // the longest
  Time round_trip_;       // that, but long enough for queues to form
  Time limit_;
  Time next_look_;
  History job_ = History(1);
  History background_ = History(1);
};

}  // namespace flitwise
