#pragma once

#include <deque>

#include "testbench/workload/job.h"
#include "testbench/workload/known_kernels.h"

namespace flitwise {

// A job whose GPUs run programs, in one or more phases. All GPUs begin a phase at the same time.
class ProgramJob : public Job {
 public:
  Workload& workload(GpuId gpu) override { return runners_[gpu]; }
  bool done() const override;
  std::vector<std::string> waits(Fabric& fabric) const override;
  KernelLoad kernel_load(GpuId gpu, Time now) const override { return runners_[gpu].kernels().load(now); }
  Survey survey(Fabric& fabric, Time now, Survey::Scale scale) override;
  Time next_start(Time now, Time until) const override;
  std::optional<Recorder::Skipped> end_known_kernels(Time now) override {
    return known_.look(runners_, now, skipped().time);
  }
  void skip(Time now, Recorder::Skipped more) override;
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
  // On the job's clock.
  Time phase_start() const { return phase_start_; }
  std::uint64_t compute_packets(std::uint64_t bytes) const {
    return bytes / fabric_->config().gpu.compute_packet_bytes;
  }
  // Of the payload of this phase.
  double simulated_share(std::uint64_t payload) const {
    return 1 - (static_cast<double>(skipped().bytes - skipped_before_) / std::max<double>(1, payload));
  }

 private:
  Fabric* fabric_;
  std::deque<ProgramRunner> runners_;
  std::vector<const Program*> programs_;
  std::vector<Program> owned_;
  Program idle_;
  Lowering lowering_;
  KnownKernels known_;
  Time phase_start_ = 0;
  std::uint64_t skipped_before_ = 0;  // bytes
  std::uint64_t unstarted_ = 0;       // tasks that an abort has failed, and that had no operation to fail
};

}  // namespace flitwise
