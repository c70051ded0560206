#include "testbench/formats/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/check.h"
#include "testbench/formats/text.h"

namespace flitwise {

namespace {

std::string find_library(const std::string& name, std::string_view suffix) {
  namespace fs = std::filesystem;
  if (name.find('/') != std::string::npos) return name;
  const char* const variable = std::getenv("FLITWISE_RTL_PATH");
  std::vector<std::string> folders;
  for (const std::string_view folder : words_of(variable != nullptr ? variable : "", ":"))
    folders.emplace_back(folder);
  folders.push_back(fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / "flitwise");
  for (const std::string& folder : folders) {
    const fs::path path = fs::path(folder) / (name + std::string(suffix));
    if (std::error_code ignored; fs::exists(path, ignored)) return path;
  }
  throw InputError(
      fmt::format("there is no {}{} in {}; name its folder in FLITWISE_RTL_PATH, or give its path", name,
                  suffix, fmt::join(folders, " or ")));
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name, const Kind& kind)
    : path(find_library(name, kind.suffix)), handle(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle == nullptr) throw InputError(dlerror());
  entry = find(kind.entry);
  if (entry == nullptr) throw InputError(fmt::format("{} was not made by {}", path, kind.maker));
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle, symbol); }

}  // namespace flitwise
