#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace flitwise {

// Runs a number of tasks side by side, on no more threads than the host has cores.
class Threads {
 public:
  explicit Threads(std::size_t count);
  ~Threads();

  // Returns when task(0) to task(count - 1) have. A task stays on its thread, and so in its cache, if it can.
  void run(const std::function<void(std::size_t)>& task);

 private:
  struct Arena;

  std::unique_ptr<Arena> arena_;
};

}  // namespace flitwise
