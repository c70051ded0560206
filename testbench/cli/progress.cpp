#include "testbench/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace flitwise {
namespace {

using namespace std::chrono_literals;

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else
volatile std::sig_atomic_t stop_asked = 0;

void ask_to_stop(int /*signal*/) { stop_asked = 1; }

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_line_(std::chrono::steady_clock::now() + 2s) {
  std::signal(SIGINT, ask_to_stop);
  std::signal(SIGTERM, ask_to_stop);
}

Progress::~Progress() {
  if (line_open_) std::fputs("\r\033[K", stderr);
}

bool Progress::interrupted() { return stop_asked != 0; }

void Progress::show(Time now, double share_done) {
  const auto wall = std::chrono::steady_clock::now();
  if (wall < next_line_) return;
  next_line_ = wall + (on_terminal_ ? 250ms : 10000ms);
  line_open_ = on_terminal_;
  const std::string line =
      fmt::format("{:.1f} us simulated, {:.0f}% done", to_ns(now) / 1000, 100 * share_done);
  std::fputs((on_terminal_ ? "\r" + line + "\033[K" : line + "\n").c_str(), stderr);
}

}  // namespace flitwise
