#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "testbench/formats/schedule.h"
#include "testbench/formats/trace.h"

namespace flitwise {

struct TraceOptions {
  int gpus = 0;
  std::uint64_t memory_bytes = 0;  // of each GPU
  int classes = 1;
  int memory_nodes = 0;  // numbered after the GPUs
};

// Reads and checks a whole native trace, or throws an InputError with file and line. "-" is standard input.
// One with collectives becomes tasks, whose ranks are the GPUs.
std::variant<Trace, Schedule> read_trace(const std::string& path, const TraceOptions& options);

}  // namespace flitwise
