#pragma once

#include <algorithm>
#include <vector>

#include "testbench/workload/op_queue.h"

namespace flitwise {

// The stores that a GPU's thread blocks have ready. A full port holds up only the threads that store through
// it, so each GPU at the other end of a link has a queue of its own. The queue with the fewest stores
// unanswered goes first.
class StoreQueues {
 public:
  explicit StoreQueues(std::vector<GpuId> neighbours)
      : neighbours_(std::move(neighbours)), queues_(neighbours_.size() + 1) {}

  unsigned queue_of(GpuId dst) const {
    return static_cast<unsigned>(std::ranges::find(neighbours_, dst) - neighbours_.begin());
  }
  Time next_issue() const {
    Time first = kNever;
    for (const Queue& queue : queues_) first = std::min(first, queue.ops.next_issue());
    return first;
  }
  void push(unsigned queue, const Operation& op) { queues_[queue].ops.push(op); }
  Operation pop(Time now) {
    const Time due = std::max(now, next_issue());
    Queue& chosen = *std::ranges::min_element(queues_, {}, [due](const Queue& queue) {
      return std::pair(queue.ops.next_issue() > due, queue.unanswered);
    });
    ++chosen.unanswered;
    return chosen.ops.pop();
  }
  void answer(unsigned queue) { --queues_[queue].unanswered; }
  // Forgets those that have not been taken, and returns their number.
  std::size_t clear() {
    std::size_t count = 0;
    for (Queue& queue : queues_) count += std::exchange(queue.ops, {}).size();
    return count;
  }

 private:
  struct Queue {
    OpQueue ops;
    std::uint64_t unanswered = 0;
  };

  std::vector<GpuId> neighbours_;
  std::vector<Queue> queues_;  // the last is for all other GPUs
};

}  // namespace flitwise
