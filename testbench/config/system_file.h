#pragma once

#include <string>
#include <string_view>

#include "testbench/config/assignment.h"

namespace flitwise {

// What one TOML file says, apart from its base. A text that it does not give is empty.
struct SystemFile {
  std::string base;
  std::string base_where;
  std::string description;
  std::string evidence;
  Layer layer;
};

// Ends the message for a file that cannot be read as TOML. Empty if its name says that it is TOML.
std::string system_formats_hint(const std::string& name);

// `name` is what messages call the file.
SystemFile parse_system_file(std::string_view text, const std::string& name);

}  // namespace flitwise
