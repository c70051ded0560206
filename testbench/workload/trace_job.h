#pragma once

#include <string>
#include <vector>

#include "testbench/formats/trace.h"
#include "testbench/workload/job.h"
#include "testbench/workload/trace_log.h"
#include "testbench/workload/trace_runner.h"

namespace flitwise {

// Runs a trace, which must outlive it.
class TraceJob : public Job {
 public:
  TraceJob(const Trace& trace, const SystemConfig& config, const Fabric& fabric);

  Workload& workload(GpuId gpu) override { return runners_[gpu]; }
  bool done() const override { return totals().completed + totals().failed == trace_->size(); }
  std::uint64_t planned_packets() const override { return planned_packets_; }
  Survey survey(Fabric& fabric, Time now, Survey::Scale scale) override;
  Time next_start(Time now, Time until) const override;
  double share_done(Time now) const override;
  std::vector<std::string> waits(Fabric& fabric) const override;
  bool abort(Time now) override;
  std::unique_ptr<Job> again() const override {
    return std::make_unique<TraceJob>(*trace_, host().config(), host());
  }
  void conclude(Time now, Result& result) override;

  const TraceLog& log() const { return log_; }

 protected:
  TraceJob(const SystemConfig& config, const Fabric& fabric);
  // Before the run; and again between windows, if the trace had no rows. The workloads stay where they are.
  void load(const Trace& trace);

 private:
  std::string row_name(std::uint32_t row) const;
  void name_problems(Result& result) const;

  const Trace* trace_ = nullptr;
  double gbyte_per_s_;  // of a GPU's links
  unsigned senders_ = 0;
  double payload_bytes_ = 0;  // of the whole trace
  std::uint64_t planned_packets_ = 0;
  TraceLog log_;
  std::vector<TraceRunner> runners_;
};

}  // namespace flitwise
