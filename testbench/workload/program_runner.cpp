#include "testbench/workload/program_runner.h"

#include <algorithm>

namespace flitwise {

void ProgramRunner::start(const Program& program, const Lowering& lowering, Time time) {
  program_ = &program;
  lowering_ = &lowering;
  now_ = end_ = time;
  tasks_left_ = program.tasks.size();
  times_.assign(tasks_left_, {});
  order_ = TaskOrder(program, time);
  note_plans();
}

void ProgramRunner::note_plans() {
  for (const auto& [task, time] : kernels_.ended()) order_.end(task, time + recorder_->skipped());
  kernels_.ended().clear();
  recorder_->note_progress(order_.latest_planned() - recorder_->skipped());
}

void ProgramRunner::end_task(std::uint32_t task, Time time) {
  order_.end(task, time);
  note_plans();
}

void ProgramRunner::begin(std::uint32_t task) {
  const Task& work = program_->tasks[task];
  times_[task].start = now_;
  computing_ += work.kind == Task::Kind::kCompute ? 1 : 0;
  if (!work.communicates()) return;
  ++communicating_;
  ++changes_;
  std::visit(
      [&](auto&& each) {
        kernels_.start(std::forward<decltype(each)>(each), task, now_ - recorder_->skipped());
      },
      (*lowering_)(gpu_, work));
}

ProgramRunner::Shares ProgramRunner::shares(Time now) const {
  const Time passed = std::max<Time>(0, now - now_);
  return {.compute = shares_.compute + (computing_ != 0 ? passed : 0),
          .communication = shares_.communication + (communicating_ != 0 ? passed : 0),
          .exposed = shares_.exposed + (communicating_ != 0 && computing_ == 0 ? passed : 0)};
}

void ProgramRunner::catch_up(Time now) {
  while (next_timer() <= now) {
    const TaskOrder::Event event = *order_.next();
    shares_ = shares(event.time);
    now_ = event.time;
    if (const Task& work = program_->tasks[event.task]; !event.is_ready) {
      if (work.kind != Task::Kind::kHost) --(work.communicates() ? communicating_ : computing_);
      changes_ += work.communicates() ? 1 : 0;
      --tasks_left_;
      times_[event.task].end = end_ = now_;
    }
    order_.step([this](std::uint32_t task) { begin(task); });
    note_plans();
  }
}

// The GPU asks a die crossing late, and reports completions one early, so no earlier event can still turn up.
Operation ProgramRunner::take(Time now) {
  catch_up(now);
  return kernels_.next_issue() <= now ? kernels_.take(now) : Operation{.kind = OpKind::kCompute, .flags = {}};
}

void ProgramRunner::complete(const Completion& completion) {
  if (const auto task = KernelRunner::task_of(completion);
      task && !is_failure(completion.status) && completion.last->flags.is_payload)
    recorder_->measure(completion, times_[*task].start - recorder_->skipped());
  kernels_.complete(completion);
  if (!kernels_.ended().empty()) note_plans();
}

}  // namespace flitwise
