#include "testbench/workload/task_order.h"

#include <algorithm>

namespace flitwise {
namespace {

std::uint32_t take_first(std::deque<std::uint32_t>& tasks) {
  const std::uint32_t task = tasks.front();
  tasks.pop_front();
  return task;
}

}  // namespace

TaskOrder::TaskOrder(const Program& program, Time start)
    : program_(&program), prerequisites_(program), now_(start) {
  for (std::uint32_t task = 0; task < program.tasks.size(); ++task) {
    if (prerequisites_.is_free(task)) plan({std::max(start, program.tasks[task].earliest), true, task});
  }
}

void TaskOrder::plan(const Event& event) {
  latest_planned_ = std::max(latest_planned_, event.time);
  events_.push(event);
}

void TaskOrder::release(std::uint32_t task, bool on_start) {
  prerequisites_.meet(task, on_start, [&](std::uint32_t later) {
    plan({std::max(now_, program_->tasks[later].earliest), true, later});
  });
}

void TaskOrder::start(std::uint32_t task, const Begin& begin) {
  if (const Task& work = program_->tasks[task]; !work.communicates()) end(task, now_ + work.duration);
  begin(task);
  release(task, true);
}

void TaskOrder::step(const Begin& begin) {
  const Event event = events_.top();
  events_.pop();
  now_ = event.time;
  const Task& work = program_->tasks[event.task];
  Queue* const queue = work.queue == Task::kNoQueue ? nullptr : &queues_[work.queue];
  if (event.is_ready) {
    if (queue != nullptr && queue->is_busy && (work.holds_queue || queue->busy_since < now_))
      return (work.holds_queue ? queue->waiting : queue->passing).push_back(event.task);
    if (queue != nullptr && work.holds_queue) {
      queue->is_busy = true;
      queue->busy_since = now_;
    }
    return start(event.task, begin);
  }
  release(event.task, false);
  if (queue == nullptr || !work.holds_queue) return;
  while (!queue->passing.empty()) start(take_first(queue->passing), begin);
  queue->busy_since = now_;
  queue->is_busy = !queue->waiting.empty();
  if (queue->is_busy) start(take_first(queue->waiting), begin);
}

Time TaskOrder::next_communication(Time until) const {
  if (next() == nullptr || next()->time >= until) return until;
  TaskOrder ahead = *this;
  const Begin notice = [&](std::uint32_t task) {
    if (program_->tasks[task].communicates()) until = ahead.now();
  };
  for (const Event* event = ahead.next(); event != nullptr && event->time < until; event = ahead.next()) {
    if (!event->is_ready && program_->tasks[event->task].communicates()) return event->time;
    ahead.step(notice);
  }
  return until;
}

}  // namespace flitwise
