#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testbench/cli/commands.h"
#include "testbench/formats/nccl_names.h"
#include "testbench/workload/collective_job.h"

// The flags of NVIDIA's nccl-tests, after its src/common.cu. Each function throws InputError.
namespace flitwise {

// The flags that set up the measurement, and not the collective.
std::vector<Option> nccl_harness_options();
// Refuses the values of those that would change a time, and are not modelled.
void check_nccl_harness(const Arguments& arguments);

// The system's, but for --cudagraph and --local_register.
KernelConfig read_kernel_config(const Arguments& arguments, const SystemConfig& config);
// Takes from a spec the methods that NCCL lacks for its type and this operation.
void limit_methods(CollectiveSpec& spec, std::string_view op);

// Reads --check and --op into a spec that has its kind, type and algorithm. Returns notes.
std::vector<std::string> read_reduction(const Arguments& arguments, CollectiveSpec& spec);

}  // namespace flitwise
