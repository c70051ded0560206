// The args in which PyTorch describes a call of NCCL. Each function throws an InputError.
#pragma once

#include <boost/json/object.hpp>

#include "testbench/formats/kineto_file.h"

namespace flitwise {

// A whole number, which may stand in a string.
std::optional<std::int64_t> kineto_number(const boost::json::object& object, std::string_view key);
// Empty if there is none.
std::string_view kineto_text(const boost::json::object& object, std::string_view key);

// From the args of a kernel or of record_param_comms, since PyTorch 2.2. Nothing if they lack the size.
std::optional<KinetoFile::Call> call_in_args(const boost::json::object& args);
// From those of an annotation such as nccl:all_reduce, under record_shapes. Likewise.
std::optional<KinetoFile::Call> call_in_shapes(std::string_view name, const boost::json::object& args);

}  // namespace flitwise
