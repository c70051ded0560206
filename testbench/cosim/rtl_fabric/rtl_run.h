#pragma once

#include <deque>
#include <functional>
#include <span>

#include "testbench/cosim/rtl_fabric/port_monitor.h"
#include "testbench/cosim/rtl_fabric/rtl_hardware.h"
#include "testbench/cosim/rtl_fabric/rtl_host.h"
#include "testbench/workload/job.h"

namespace flitwise {

// A job on the RTL fabric, from its start. When it has ended, so do the faults, and every line that was
// written is read back.
class RtlRun {
 public:
  // False interrupts the run.
  using GoOn = std::function<bool(Time now)>;

  // The first of the jobs is measured, and the others are its backgrounds.
  RtlRun(const RtlHardware::Shapes& shapes, const Fabric& fabric, std::span<const std::unique_ptr<Job>> jobs,
         std::uint64_t seed);

  // Returns false if it was interrupted. Throws CheckFailure for wrong data, a failed assertion, a stall, or
  // a job that takes several times as long as `expected`.
  bool run(Time expected, const GoOn& go_on);

  const OpLog& log() const { return log_; }
  Time job_end() const { return job_end_; }
  // All that it knows without the model.
  void fill_in(Result::Rtl& rtl) const;

 private:
  void watch(const RtlInstance& port, std::size_t leaving, std::size_t arriving);
  void record(GpuId gpu, const RtlHost::Done& done);
  void step();
  template <class IsOver>
  bool run_until(IsOver is_over, Cycle deadline, const GoOn& go_on);

  const Fabric* fabric_;
  Job* job_;
  RtlHardware hardware_;
  std::deque<ShadowMemory> memories_;
  std::deque<RtlHost> hosts_;
  std::vector<PortMonitor> monitors_;
  PortMonitor::Counts gpu_counts_;
  PortMonitor::Counts switch_counts_;
  OpLog log_;
  std::uint64_t stamped_ = 0;  // operations in the log's means

  Cycle last_progress_ = 0;
  Time job_end_ = 0;
};

}  // namespace flitwise
