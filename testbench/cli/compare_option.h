#pragma once

#include "testbench/cli/simulation.h"

namespace flitwise {

// flitwise collective --compare: runs the rows of logs of nccl-tests. Returns the exit status.
int compare_with_logs(const Arguments& arguments, Simulation& simulation);

}  // namespace flitwise
