#include "testbench/cosim/rtl_library.h"

#include <fmt/format.h>

#include "models/base/check.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/shared_library.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

const FlitwiseRtlModule* const* load_modules(const std::string& name) {
  const SharedLibrary library(name, {".rtl.so", "flitwise_rtl_modules_v1", "flitwise_add_rtl()"});
  return reinterpret_cast<decltype(&flitwise_rtl_modules_v1)>(library.entry)();
}

const FlitwiseRtlModule* const* load_heavy_modules() {
  try {
    return load_modules("heavy");
  } catch (const InputError& error) {
    throw InputError(fmt::format("the larger RTL is the build's target heavy_rtl: {}", error.what()));
  }
}

std::vector<RtlShape> shapes_in(const FlitwiseRtlModule* const* modules, std::string_view block) {
  std::vector<RtlShape> shapes;
  for (; *modules != nullptr; ++modules) {
    if ((*modules)->block != block) continue;
    RtlShape& shape = shapes.emplace_back(RtlShape{.module = *modules, .sizes = {}});
    for (const std::string_view size : words_of(shape.name(), "x")) shape.sizes.push_back(parse_count(size));
  }
  return shapes;
}

}  // namespace

RtlLibrary::RtlLibrary(std::string name)
    : name_(std::move(name)), modules_(name_.empty() ? flitwise_rtl_modules_v1() : load_modules(name_)) {}

std::vector<RtlShape> RtlLibrary::shapes(std::string_view block) const {
  std::vector<RtlShape> shapes = shapes_in(modules_, block);
  return shapes.empty() && name_.empty() ? shapes_in(load_heavy_modules(), block) : shapes;
}

std::string names_of(const std::vector<RtlShape>& shapes) {
  std::string names;
  for (const RtlShape& shape : shapes) names.append(names.empty() ? "" : ", ").append(shape.name());
  return names;
}

}  // namespace flitwise
