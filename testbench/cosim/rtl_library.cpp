#include "testbench/cosim/rtl_library.h"

#include <fmt/format.h>

#include "models/base/check.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/shared_library.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr SharedLibrary::Kind kRtlLibrary{".rtl.so", "flitwise_rtl_modules_v1", "flitwise_add_rtl()"};

const FlitwiseRtlModule* const* modules_of(const SharedLibrary& library) {
  return reinterpret_cast<decltype(&flitwise_rtl_modules_v1)>(library.entry)();
}

const FlitwiseRtlModule* const* load_heavy_modules() {
  try {
    return modules_of(SharedLibrary("heavy", kRtlLibrary));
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

RtlLibrary::RtlLibrary(std::string name) : name_(std::move(name)) {
  if (name_.empty()) return;
  const SharedLibrary library(name_, kRtlLibrary);
  modules_ = modules_of(library);
  if (void* const entry = library.find("flitwise_rtl_tracers_v1"))
    tracers_ = reinterpret_cast<decltype(&flitwise_rtl_tracers_v1)>(entry)();
}

std::vector<RtlShape> RtlLibrary::shapes(std::string_view block) const {
  std::vector<RtlShape> shapes = shapes_in(modules_, block);
  if (shapes.empty() && name_.empty()) return shapes_in(load_heavy_modules(), block);
  for (const auto* tracer = tracers_; tracer != nullptr && *tracer != nullptr; ++tracer) {
    const auto shape = std::ranges::find(shapes, (*tracer)->module, &RtlShape::module);
    if (shape != shapes.end()) shape->tracer = *tracer;
  }
  return shapes;
}

const FlitwiseRtlModule* RtlLibrary::contract_of(const RtlShape& shape) const {
  for (const RtlShape& contract : shapes(fmt::format("{}_contract", shape.module->block))) {
    if (contract.name() == shape.name()) return contract.module;
  }
  throw InputError(
      fmt::format("{} has no contract for {}; build it again with this release's flitwise_add_rtl()", name_,
                  shape.module->block));
}

std::string names_of(const std::vector<RtlShape>& shapes) {
  std::string names;
  for (const RtlShape& shape : shapes) names.append(names.empty() ? "" : ", ").append(shape.name());
  return names;
}

}  // namespace flitwise
