#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testbench/cosim/module/rtl_tracer.h"

namespace flitwise {

// A block's RTL, compiled at one shape.
struct RtlShape {
  const FlitwiseRtlModule* module = nullptr;
  std::vector<unsigned> sizes;
  const FlitwiseRtlTracer* tracer = nullptr;

  std::string_view name() const { return module->shape; }
};

// The built-in RTL, or a library that flitwise_add_rtl() has made. A library stays loaded.
class RtlLibrary {
 public:
  // No name stands for the built-in RTL, whose larger blocks are loaded from the library `heavy` when they
  // are asked for. Any other is that of a SharedLibrary.
  explicit RtlLibrary(std::string name = {});

  const std::string& name() const { return name_; }
  // In the order in which they were listed.
  std::vector<RtlShape> shapes(std::string_view block) const;
  // What was compiled beside a shape for its contract. Throws InputError if nothing was.
  const FlitwiseRtlModule* contract_of(const RtlShape& shape) const;

 private:
  std::string name_;
  const FlitwiseRtlModule* const* modules_ = flitwise_rtl_modules_v1();
  const FlitwiseRtlTracer* const* tracers_ = nullptr;
};

std::string names_of(const std::vector<RtlShape>& shapes);

}  // namespace flitwise
