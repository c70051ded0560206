#pragma once

#include <optional>

#include "testbench/cli/outputs.h"
#include "testbench/results/counter_table.h"
#include "testbench/results/flow_table.h"
#include "testbench/results/link_waves.h"
#include "testbench/results/result.h"
#include "testbench/results/timeline.h"
#include "testbench/workload/job.h"

namespace flitwise {

// What --timeline, --waves, --counters and --flows keep of a run, and what its traffic classes did.
class Recordings {
 public:
  // Before the run. Throws InputError.
  Recordings(const Arguments& arguments, Fabric& fabric, Job& job);

  // Adds the classes, and says what is missing from the recordings.
  void conclude(Result& result);
  void write(const Outputs& outputs, const Result& result, WriteErrors& errors) const;

 private:
  const Job* job_;
  bool has_background_;
  Time measured_ = 0;  // the length of the time that rates are means of
  std::optional<FlowTable> flows_;
  std::optional<CounterTable> counters_;
  std::optional<Timeline> timeline_;
  std::optional<LinkWaves> waves_;
};

}  // namespace flitwise
