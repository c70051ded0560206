#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

// Files are written whole or not at all: under another name, which then replaces the old file. A device, a
// pipe or an open descriptor cannot be replaced, and is written as it is.
namespace flitwise {

// "-", or another name for the file or pipe that standard output goes to.
bool is_standard_output(const std::string& path);

// Throws an InputError for a file that cannot be written, or is one of `inputs`, where "-" is standard input.
void require_free_output(std::string_view option, const std::string& path,
                         const std::vector<std::string>& inputs);

// Throws if any of it fails. A link stays a link, and an old file hands on its permissions.
void write_file(const std::string& path, const std::function<void(std::ostream&)>& content);

}  // namespace flitwise
