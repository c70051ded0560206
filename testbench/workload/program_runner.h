#pragma once

#include <map>
#include <queue>
#include <variant>

#include "testbench/formats/prerequisites.h"
#include "testbench/formats/schedule.h"
#include "testbench/workload/kernel_runner.h"

namespace flitwise {

// Gives what a task communicates, when that starts.
using Work = std::variant<Kernel, Operation>;
using Lowering = std::function<Work(GpuId, const Task&)>;

// One GPU's tasks. Each starts once those that it depends on allow it, and its queue is free. Its own times
// are on the job's clock, and those of its kernels on the fabric's.
class ProgramRunner final : public Workload {
 public:
  struct TaskTimes {
    Time start = kNever;
    Time end = kNever;
  };
  // For how long at least one such task was running.
  struct Shares {
    Time compute = 0;
    Time communication = 0;
    Time exposed = 0;  // communication, and no computation
  };

  ProgramRunner(GpuId gpu, const KernelRunner::Setup& setup, MemoryContents& memory, Recorder& recorder)
      : gpu_(gpu), recorder_(&recorder), kernels_(gpu, setup, memory, recorder) {}

  // Once it is done with any earlier program. Both must outlive the run of this one.
  void start(const Program& program, const Lowering& lowering, Time time);

  Time next_issue() const override { return std::min(next_timer(), kernels_.next_issue()); }
  // When a task next starts or ends, on the fabric's clock.
  Time next_timer() const {
    return events_.empty() || events_.top().time > kLastTime ? kNever
                                                             : events_.top().time - recorder_->skipped();
  }
  Operation take(Time now) override;
  void complete(const Completion& completion) override;
  // Of a task that is one operation. Kernels count their payload themselves.
  void delivered(Time time, unsigned bytes) override { recorder_->count_delivery(time, bytes); }
  void advanced(Time time, std::uint64_t /*id*/) override { recorder_->note_progress(time); }

  bool done() const { return tasks_left_ == 0 && kernels_.outstanding() == 0; }
  std::size_t tasks_left() const { return tasks_left_; }
  const std::vector<TaskTimes>& times() const { return times_; }
  // When the last task so far ended.
  Time end() const { return end_; }
  // Tasks that are still open count up to `now`.
  Shares shares(Time now) const;
  const KernelRunner& kernels() const { return kernels_; }
  KernelRunner& kernels() { return kernels_; }
  // How often a task that communicates has started or ended.
  std::uint64_t changes() const { return changes_; }

 private:
  struct Event {
    Time time;
    bool is_ready;  // otherwise, the task ends
    std::uint32_t task;
    auto operator<=>(const Event&) const = default;
  };
  struct Queue {
    bool is_busy = false;
    Time busy_since = 0;
    Ring<std::uint32_t> waiting;
    Ring<std::uint32_t> passing;  // wait, and will not hold it
  };

  void plan(const Event& event);
  void plan_ends();
  void handle(const Event& event);
  void begin(std::uint32_t task);
  void release(std::uint32_t task, bool on_start);

  GpuId gpu_;
  Recorder* recorder_;
  KernelRunner kernels_;
  const Program* program_ = nullptr;
  const Lowering* lowering_ = nullptr;
  Prerequisites prerequisites_;
  std::vector<TaskTimes> times_;
  std::map<std::uint32_t, Queue> queues_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::size_t tasks_left_ = 0;
  std::uint64_t changes_ = 0;
  Time now_ = 0;
  Time end_ = 0;
  int computing_ = 0;
  int communicating_ = 0;
  Shares shares_;
};

}  // namespace flitwise
