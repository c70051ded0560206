#pragma once

#include <variant>

#include "testbench/workload/kernel_runner.h"
#include "testbench/workload/task_order.h"

namespace flitwise {

// Gives what a task communicates, when that starts.
using Work = std::variant<Kernel, Operation>;
using Lowering = std::function<Work(GpuId, const Task&)>;

// Runs one GPU's tasks. Its own times are on the job's clock, and those of its kernels on the fabric's.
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
  Operation take(Time now) override;
  void complete(const Completion& completion) override;
  // Of a task that is one operation. Kernels count their payload themselves.
  void delivered(Time time, unsigned bytes) override { recorder_->count_delivery(time, bytes); }
  void advanced(Time time, std::uint64_t /*id*/) override { recorder_->note_progress(time); }
  void put_advanced(Time time, std::uint64_t id, unsigned bytes) override {
    kernels_.put_advanced(time, id, bytes);
  }

  // For fast-forward: as in TaskOrder; the events up to a time on the fabric's clock; and an end in place of
  // that of a kernel that was withdrawn.
  Time next_communication(Time until) const { return order_.next_communication(until); }
  void catch_up(Time now);
  void end_task(std::uint32_t task, Time time);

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
  Time next_timer() const {
    return order_.next() == nullptr ? kNever : order_.next()->time - recorder_->skipped();
  }
  void note_plans();
  void begin(std::uint32_t task);

  GpuId gpu_;
  Recorder* recorder_;
  KernelRunner kernels_;
  const Program* program_ = nullptr;
  const Lowering* lowering_ = nullptr;
  TaskOrder order_;
  std::vector<TaskTimes> times_;
  std::size_t tasks_left_ = 0;
  std::uint64_t changes_ = 0;
  Time now_ = 0;  // of the shares
  Time end_ = 0;
  int computing_ = 0;
  int communicating_ = 0;
  Shares shares_;
};

}  // namespace flitwise
