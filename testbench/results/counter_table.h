#pragma once

#include <ostream>

#include <deque>
#include "models/fabric/fabric.h"
#include "testbench/results/port_counters.h"

namespace flitwise {

// The counters of every port and virtual channel of a fabric.
class CounterTable {
 public:
  // Before the run.
  explicit CounterTable(Fabric& fabric);

  // A CSV row for each, with means over the time from zero to `duration`.
  void write(std::ostream& out, Time duration) const;

 private:
  const Fabric* fabric_;
  std::deque<std::deque<PortCounters>> ports_;  // by chip
};

}  // namespace flitwise
