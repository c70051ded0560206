#pragma once

#include <deque>

#include "testbench/workload/job.h"
#include "testbench/workload/program_runner.h"

namespace flitwise {

// A job whose GPUs run programs, in one or more phases. All GPUs begin a phase at the same time.
class ProgramJob : public Job {
 public:
  Workload& workload(GpuId gpu) override { return runners_[gpu]; }
  bool done() const override;
  std::vector<std::string> waits(Fabric& fabric) const override;
  KernelLoad kernel_load(GpuId gpu, Time now) const override { return runners_[gpu].kernels().load(now); }
  bool abort(Time now) override;
  void conclude(Time now, Result& result) override;

 protected:
  explicit ProgramJob(Fabric& fabric);

  // By GPU. One that has no program is idle.
  void start(std::vector<const Program*> programs, Lowering lowering, Time time);
  void start(std::vector<Program> programs, Lowering lowering, Time time);
  Fabric& fabric() const { return *fabric_; }
  const Program& program(GpuId gpu) const { return programs_[gpu] != nullptr ? *programs_[gpu] : idle_; }
  const ProgramRunner& runner(GpuId gpu) const { return runners_[gpu]; }
  Time phase_start() const { return phase_start_; }

 private:
  Fabric* fabric_;
  std::deque<ProgramRunner> runners_;
  std::vector<const Program*> programs_;
  std::vector<Program> owned_;
  Program idle_;
  Lowering lowering_;
  Time phase_start_ = 0;
  std::uint64_t unstarted_ = 0;  // tasks that an abort has failed, and that had no operation to fail
};

}  // namespace flitwise
