#pragma once

#include <boost/json/value.hpp>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/cli/arguments.h"
#include "testbench/cli/output_file.h"

namespace flitwise {

// Where a command's results go: the files that its options name, and the terminal unless one of them is "-".
// A write that fails throws.
class Outputs {
 public:
  // Refuses, before any work, a file that cannot be written, is named twice, or is an input: one of `inputs`,
  // or one that an option names.
  Outputs(const Arguments& arguments, std::vector<std::string> inputs);

  // Does nothing if the option was not given.
  void write(std::string_view option, const std::function<void(std::ostream&)>& content) const;
  void write_json(const boost::json::value& value) const;
  void print(std::string_view text) const;
  // Both of those, even if one fails. Returns the exit status.
  int report(std::string_view text, const boost::json::value& value) const;

 private:
  const Arguments* arguments_;
  bool stdout_taken_ = false;
};

// Keeps one output's failure from costing the others.
class WriteErrors {
 public:
  // Prints what `write` throws.
  void attempt(const std::function<void()>& write);
  // 1 after a failure.
  int exit_status_or(int status) const { return failed_ ? 1 : status; }

 private:
  bool failed_ = false;
};

// A line on standard error. A run goes on without it if that cannot be written.
void print_message(std::string_view line);

}  // namespace flitwise
