#pragma once

#include <boost/json/value.hpp>

#include "testbench/formats/line_reader.h"

namespace flitwise {

// The whole file, which may have comments and trailing commas. Throws an InputError with the line.
boost::json::value read_json_file(LineReader& input);

// Likewise, and `name` is what a message calls the text.
boost::json::value parse_json(std::string_view text, std::string_view name);

}  // namespace flitwise
