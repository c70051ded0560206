#pragma once

#include <chrono>

#include "models/base/time.h"

namespace flitwise {

// Tells the user how a long run goes, on standard error, and notices Ctrl-C.
class Progress {
 public:
  // From here on, SIGINT and SIGTERM only ask the run to stop.
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  static bool interrupted();
  // The time left is that at the pace so far, which a skip would beat.
  void show(Time now, double share_done, bool may_skip = false);

 private:
  bool on_terminal_;
  bool line_open_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_line_;
};

}  // namespace flitwise
