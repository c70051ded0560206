#pragma once

#include <deque>
#include <functional>
#include <map>
#include <queue>

#include "testbench/formats/prerequisites.h"
#include "testbench/formats/schedule.h"

namespace flitwise {

// When the tasks of a program start: once those that they depend on allow it, and their queue is free. A task
// that does not communicate ends after its duration, and any other when its owner says. A copy can look
// ahead.
class TaskOrder {
 public:
  struct Event {
    Time time;
    bool is_ready;  // otherwise, the task ends
    std::uint32_t task;
    auto operator<=>(const Event&) const = default;
  };
  using Begin = std::function<void(std::uint32_t task)>;

  TaskOrder() = default;
  TaskOrder(const Program& program, Time start);

  // Null if there is none within the limit of a run.
  const Event* next() const {
    return events_.empty() || events_.top().time > kLastTime ? nullptr : &events_.top();
  }
  // Passes the next event, and calls `begin` for each task that starts with it.
  void step(const Begin& begin);
  void end(std::uint32_t task, Time time) { plan({std::max(time, now_), false, task}); }
  // When a task that communicates next starts or ends, as far as is known, and at most `until`.
  Time next_communication(Time until) const;

  Time now() const { return now_; }
  Time latest_planned() const { return latest_planned_; }

 private:
  struct Queue {
    bool is_busy = false;
    Time busy_since = 0;
    std::deque<std::uint32_t> waiting;
    std::deque<std::uint32_t> passing;  // wait, and will not hold it
  };

  void plan(const Event& event);
  void start(std::uint32_t task, const Begin& begin);
  void release(std::uint32_t task, bool on_start);

  const Program* program_ = nullptr;
  Prerequisites prerequisites_;
  std::map<std::uint32_t, Queue> queues_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  Time now_ = 0;
  Time latest_planned_ = 0;
};

}  // namespace flitwise
