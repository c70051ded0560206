#include "models/kernel/threads.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace flitwise {

struct Threads::Arena {
  std::size_t count;
  tbb::task_arena threads{std::min(static_cast<int>(count), tbb::info::default_concurrency())};
  // oneTBB orders the tasks with their caller, but where ThreadSanitizer cannot see it.
  std::atomic<unsigned> started{0};
  std::atomic<unsigned> ended{0};
};

Threads::Threads(std::size_t count) : arena_(new Arena{count}) {}

Threads::~Threads() = default;

void Threads::run(const std::function<void(std::size_t)>& task) {
  Arena& arena = *arena_;
  const auto ordered = [&](std::size_t index) {
    static_cast<void>(arena.started.load());
    task(index);
    ++arena.ended;
  };
  ++arena.started;
  arena.threads.execute(
      [&] { tbb::parallel_for(std::size_t{0}, arena.count, ordered, tbb::static_partitioner()); });
  static_cast<void>(arena.ended.load());
}

}  // namespace flitwise
