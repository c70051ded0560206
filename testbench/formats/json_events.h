#pragma once

#include <boost/json/value.hpp>
#include <functional>
#include <string_view>

#include "testbench/formats/input_file.h"

namespace flitwise {

// Streams a trace in Chrome's format: an object with the array traceEvents, or that array alone. Only one
// event, or one other member of the object, is in memory at a time. `take` gets each with its key, which for
// an event is that of the array. Throws an InputError.
inline constexpr std::string_view kTraceEvents = "traceEvents";
void read_json_events(InputFile& input,
                      const std::function<void(std::string_view key, const boost::json::value& value)>& take);

}  // namespace flitwise
