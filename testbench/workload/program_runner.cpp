#include "testbench/workload/program_runner.h"

#include <algorithm>

namespace flitwise {

void ProgramRunner::start(const Program& program, const Lowering& lowering, Time time) {
  program_ = &program;
  lowering_ = &lowering;
  now_ = end_ = time;
  tasks_left_ = program.tasks.size();
  times_.assign(tasks_left_, {});
  prerequisites_ = Prerequisites(program);
  for (std::uint32_t task = 0; task < tasks_left_; ++task) {
    if (prerequisites_.is_free(task)) plan({std::max(time, program.tasks[task].earliest), true, task});
  }
}

void ProgramRunner::plan(const Event& event) {
  recorder_->note_progress(event.time - recorder_->skipped());
  events_.push(event);
}

void ProgramRunner::plan_ends() {
  for (const auto& [task, time] : kernels_.ended())
    plan({std::max(time + recorder_->skipped(), now_), false, task});
  kernels_.ended().clear();
}

void ProgramRunner::release(std::uint32_t task, bool on_start) {
  prerequisites_.meet(task, on_start, [&](std::uint32_t later) {
    plan({std::max(now_, program_->tasks[later].earliest), true, later});
  });
}

void ProgramRunner::begin(std::uint32_t task) {
  const Task& work = program_->tasks[task];
  times_[task].start = now_;
  if (!work.communicates()) {
    computing_ += work.kind == Task::Kind::kCompute ? 1 : 0;
    plan({now_ + work.duration, false, task});
  } else {
    ++communicating_;
    ++changes_;
    std::visit(
        [&](auto&& each) {
          kernels_.start(std::forward<decltype(each)>(each), task, now_ - recorder_->skipped());
        },
        (*lowering_)(gpu_, work));
    plan_ends();
  }
  release(task, true);
}

ProgramRunner::Shares ProgramRunner::shares(Time now) const {
  const Time passed = std::max<Time>(0, now - now_);
  return {.compute = shares_.compute + (computing_ != 0 ? passed : 0),
          .communication = shares_.communication + (communicating_ != 0 ? passed : 0),
          .exposed = shares_.exposed + (communicating_ != 0 && computing_ == 0 ? passed : 0)};
}

void ProgramRunner::handle(const Event& event) {
  shares_ = shares(event.time);
  now_ = event.time;

  const Task& work = program_->tasks[event.task];
  Queue* const queue = work.queue == Task::kNoQueue ? nullptr : &queues_[work.queue];
  if (event.is_ready) {
    if (queue != nullptr && queue->is_busy && (work.holds_queue || queue->busy_since < now_)) {
      (work.holds_queue ? queue->waiting : queue->passing).push(event.task);
      return;
    }
    if (queue != nullptr && work.holds_queue) {
      queue->is_busy = true;
      queue->busy_since = now_;
    }
    begin(event.task);
    return;
  }
  if (work.kind != Task::Kind::kHost) --(work.communicates() ? communicating_ : computing_);
  changes_ += work.communicates() ? 1 : 0;
  --tasks_left_;
  times_[event.task].end = end_ = now_;
  release(event.task, false);
  if (queue == nullptr || !work.holds_queue) return;
  while (!queue->passing.empty()) begin(queue->passing.pop());
  queue->busy_since = now_;
  queue->is_busy = !queue->waiting.empty();
  if (queue->is_busy) begin(queue->waiting.pop());
}

// The GPU asks a die crossing late, and reports completions one early, so no earlier event can still turn up.
Operation ProgramRunner::take(Time now) {
  while (next_timer() <= now) {
    const Event event = events_.top();
    events_.pop();
    handle(event);
  }
  return kernels_.next_issue() <= now ? kernels_.take(now) : Operation{.kind = OpKind::kCompute, .flags = {}};
}

void ProgramRunner::complete(const Completion& completion) {
  if (const auto task = KernelRunner::task_of(completion);
      task && !is_failure(completion.status) && completion.last->flags.is_payload)
    recorder_->measure(completion, times_[*task].start - recorder_->skipped());
  kernels_.complete(completion);
  plan_ends();
}

}  // namespace flitwise
