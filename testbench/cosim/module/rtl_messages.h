#pragma once

// Verilator's run-time library prints through this (VL_PRINTF), so that a failed assertion becomes a message
// and does not reach stdout, which may be carrying JSON.
[[gnu::format(printf, 1, 2)]] void flitwise_rtl_print(const char* format, ...);

// The first error that this thread's RTL has printed.
const char* flitwise_rtl_error();
// Before each evaluation: forgets it.
void flitwise_rtl_begin(bool with_displays);
