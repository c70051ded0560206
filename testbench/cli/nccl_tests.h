#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testbench/cli/commands.h"
#include "testbench/workload/collective_job.h"

// The names and flags of NVIDIA's nccl-tests, after its src/common.cu. Each function throws InputError.
namespace flitwise {

// Such as ./build/all_reduce_perf, and not plain all_reduce.
bool is_nccl_program(std::string_view name);
// By such a name, or with any or no separators between its words.
CollectiveKind parse_collective(std::string_view name);
DataType parse_element_type(std::string_view name);

// The flags that set up the measurement, and not the collective.
std::vector<Option> nccl_harness_options();
// Refuses the values of those that would change a time, and are not modelled.
void check_nccl_harness(const Arguments& arguments);

// Reads --check and --op into a spec that has its kind, type and algorithm. Returns notes.
std::vector<std::string> read_reduction(const Arguments& arguments, CollectiveSpec& spec);

}  // namespace flitwise
