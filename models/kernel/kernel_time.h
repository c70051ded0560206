#pragma once

#include <systemc>

#include "models/base/time.h"

namespace flitwise {

inline Time kernel_tick() { return std::llround(sc_core::sc_get_time_resolution().to_seconds() * kSecond); }
inline Time from_kernel(const sc_core::sc_time& time) {
  return static_cast<Time>(time.value()) * kernel_tick();
}
inline Time kernel_now() { return from_kernel(sc_core::sc_time_stamp()); }
// From now until a time that is not past, rounded up to the kernel's resolution.
inline sc_core::sc_time delay_until(Time time) {
  return sc_core::sc_time::from_value(ceil_div(time - kernel_now(), kernel_tick()));
}

}  // namespace flitwise
