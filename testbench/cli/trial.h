#pragma once

#include <string>

#include "testbench/cli/arguments.h"

namespace flitwise {

// What a run of `traffic` has carried.
struct Trial {
  double gbyte_per_s = 0;  // of a sending GPU
  double accepted_load = 0;
  bool is_saturated = false;
  std::string problem;  // why it was refused, or did not end well
  bool is_refused = false;
  std::string limit;  // in a sentence, if it has one
};

struct Interrupted {};

// In a process of its own, since SystemC elaborates only once in each. It prints nothing. Throws Interrupted
// once Progress has noticed a signal.
Trial run_trial(const Arguments& arguments);

}  // namespace flitwise
