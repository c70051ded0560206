#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "models/fabric/system_config.h"
#include "models/fabric/topology.h"
#include "testbench/cli/arguments.h"
#include "testbench/formats/quantity.h"
#include "testbench/workload/collective_choice.h"

// Options that several commands have. Each function throws InputError.
namespace flitwise {

template <class Enum>
Enum read_choice(const Arguments& arguments, std::string_view name, std::span<const std::string_view> names) {
  return arguments.read(name,
                        [&](std::string_view text) { return static_cast<Enum>(parse_choice(text, names)); });
}
std::uint64_t read_count(const Arguments& arguments, std::string_view name, std::uint64_t least,
                         std::uint64_t most);
GpuId read_gpu(const Arguments& arguments, std::string_view name, const SystemConfig& config);
// A GPU or a memory node.
GpuId read_target(const Arguments& arguments, std::string_view name, const SystemConfig& config);
// One of the kinds up to `last`.
OpKind read_op(const Arguments& arguments, OpKind last);
// Each --gpus is a count or a list. Without one, all GPUs are one group.
// A count is of the GPUs of each of so many threads.
Groups read_groups(const Arguments& arguments, const SystemConfig& config, std::uint64_t threads = 1);
std::vector<GpuId> read_group(const Arguments& arguments, const SystemConfig& config);
std::uint64_t read_bytes(const Arguments& arguments, OpKind op, const SystemConfig& config);

double read_tflops(const Arguments& arguments);
// Of a --dtype in which a model computes.
unsigned read_element_bytes(const Arguments& arguments);

// --algorithm and --protocol.
Overrides read_overrides(const Arguments& arguments);

}  // namespace flitwise
