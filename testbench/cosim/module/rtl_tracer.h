// The waveform of a module's internal signals, for those of a library that were compiled for it. Like
// rtl_module.h, this never changes.
#pragma once

#include "rtl_module.h"

extern "C" {

struct FlitwiseRtlTracer {
  const FlitwiseRtlModule* module;
  // Gives a new instance the state() of another. Returns the $scope and $var lines of a VCD.
  const char* (*start)(void* instance, const char* state, std::size_t size);
  // Returns the values that have changed, as lines of that VCD. Each text is valid until the next call.
  const char* (*changes)(void* instance);
};

// Ends with a null.
[[gnu::visibility("default")]] const FlitwiseRtlTracer* const* flitwise_rtl_tracers_v1();
}
