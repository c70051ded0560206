#include "testbench/cli/plugins.h"

#include <fmt/format.h>
#include <exception>
#include <string>

#include "testbench/formats/input_file.h"
#include "testbench/formats/shared_library.h"

namespace flitwise {

Plugins::Plugins(const Arguments& arguments) {
  for (const std::string& name : arguments.all("--plugin")) {
    try {
      const SharedLibrary library(name, {".policy.so", "flitwise_policies_v1",
                                         "flitwise_add_policy() from sources with FLITWISE_POLICIES"});
      reinterpret_cast<void (*)(Policies&)>(library.entry)(policies);
      files.emplace_back(library.path, InputFile(library.path).finish_hash());
    } catch (const std::exception& error) {
      throw InputError(fmt::format("--plugin {}: {}", name, error.what()));
    }
  }
}

}  // namespace flitwise
