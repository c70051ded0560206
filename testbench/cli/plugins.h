#pragma once

#include <flitwise/policy.h>
#include <string>
#include <utility>
#include <vector>

#include "testbench/cli/arguments.h"

namespace flitwise {

// The libraries that --plugin names.
struct Plugins {
  // Throws InputError.
  explicit Plugins(const Arguments& arguments);

  Policies policies;
  std::vector<std::pair<std::string, std::string>> files;  // path and SHA-256 of each
};

}  // namespace flitwise
