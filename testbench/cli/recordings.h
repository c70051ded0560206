#pragma once

#include <optional>

#include "testbench/cli/outputs.h"
#include "testbench/results/counter_table.h"
#include "testbench/results/link_waves.h"
#include "testbench/results/result.h"
#include "testbench/results/timeline.h"
#include "testbench/workload/job.h"

namespace flitwise {

// What --timeline, --waves and --counters keep of a run.
class Recordings {
 public:
  // Before the run. Throws InputError.
  Recordings(const Arguments& arguments, Fabric& fabric, Job& job);

  // Says what is missing from them.
  void add_notes(Result& result) const;
  void write(const Outputs& outputs, const Result& result, WriteErrors& errors) const;

 private:
  std::optional<CounterTable> counters_;
  std::optional<Timeline> timeline_;
  std::optional<LinkWaves> waves_;
};

}  // namespace flitwise
