#include <array>
#include <cstdarg>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace {

// Verilator's hook carries no context, so the text cannot live in the model that printed it.
std::string& first_error() {
  thread_local std::string line;
  return line;
}
bool& displays() {
  thread_local bool is_on = true;
  return is_on;
}

}  // namespace

void flitwise_rtl_print(const char* format, ...) {
  std::array<char, 1024> buffer{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(buffer.data(), buffer.size(), format, arguments);
  va_end(arguments);
  const std::string text = buffer.data();
  if (text.find("%Error") == std::string::npos && text.find("%Fatal") == std::string::npos) {
    if (displays() && first_error().empty()) std::fputs(text.c_str(), stderr);
  } else if (first_error().empty()) {
    first_error() = text.substr(0, text.find('\n'));
  }
}

const char* flitwise_rtl_error() { return first_error().c_str(); }
void flitwise_rtl_begin(bool with_displays) {
  first_error().clear();
  displays() = with_displays;
}

// In place of Verilator's own (VL_USER_FATAL), which aborts: for a combinational loop, say.
void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  flitwise_rtl_print("%%Error: %s:%d: %s", file, line, message);
  throw std::runtime_error(message);
}
