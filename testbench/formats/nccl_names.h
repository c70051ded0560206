#pragma once

#include <optional>
#include <string_view>

#include "models/protocol/data_type.h"
#include "testbench/formats/collective_kind.h"

// The names that NVIDIA's nccl-tests has for its programs and types. Each function throws InputError.
namespace flitwise {

inline constexpr std::string_view kOneForARun =
    "'all' is not modelled; make a run for each, or vary it in a study";

// Such as ./build/all_reduce_perf, and not plain all_reduce.
bool is_nccl_program(std::string_view name);
// By such a name, or with any or no separators between its words.
std::optional<CollectiveKind> collective_named(std::string_view name);
CollectiveKind parse_collective(std::string_view name);
DataType parse_element_type(std::string_view name);

}  // namespace flitwise
