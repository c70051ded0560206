#pragma once

#include <functional>
#include <memory>
#include <span>

#include "models/fabric/fabric.h"
#include "testbench/results/result.h"
#include "testbench/workload/job.h"

namespace flitwise {

struct Supervision {
  Time stall_limit = kLastTime;
  // Called at each checkpoint with the simulated time. Returning false interrupts the run.
  std::function<bool(Time)> go_on = [](Time) { return true; };
  bool fast_forwards = false;
};

// Synthetic traffic beside a job. On each GPU the job is one stream, and those of each traffic class share
// another.
using Backgrounds = std::span<const std::unique_ptr<Job>>;

// Runs the kernel until the job is done, has reached its set end, stalls, or fails a check. All of this, and
// the end of a warm-up, is judged at fixed simulated times, so it does not depend on the window.
Result run_job(Fabric& fabric, Job& job, Backgrounds backgrounds, const Supervision& supervision);

}  // namespace flitwise
