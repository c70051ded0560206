#include "testbench/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>

namespace flitwise {
namespace {

using namespace std::chrono_literals;

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else
volatile std::sig_atomic_t stop_asked = 0;

void ask_to_stop(int /*signal*/) { stop_asked = 1; }

std::string length_text(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0),
      start_(std::chrono::steady_clock::now()),
      next_line_(start_ + 2s) {
  std::signal(SIGINT, ask_to_stop);
  std::signal(SIGTERM, ask_to_stop);
}

Progress::~Progress() {
  if (line_open_) std::fputs("\r\033[K", stderr);
}

bool Progress::interrupted() { return stop_asked != 0; }

void Progress::show(Time now, double share_done, bool may_skip) {
  const auto wall = std::chrono::steady_clock::now();
  if (wall < next_line_) return;
  next_line_ = wall + (on_terminal_ ? 250ms : 10000ms);
  line_open_ = on_terminal_;
  std::string line = fmt::format("{:.1f} us simulated, {:.0f}% done", to_ns(now) / 1000, 100 * share_done);
  if (share_done > 0) {
    const double seconds =
        std::chrono::duration<double>(wall - start_).count() * (1 - share_done) / share_done;
    line += fmt::format(", {} {} left", may_skip ? "at most" : "about", length_text(seconds));
  }
  std::fputs((on_terminal_ ? "\r" + line + "\033[K" : line + "\n").c_str(), stderr);
}

}  // namespace flitwise
