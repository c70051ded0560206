#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/fabric/fabric.h"
#include "models/interfaces/workload.h"
#include "testbench/results/recorder.h"
#include "testbench/results/result.h"
#include "testbench/workload/survey.h"
#include "testbench/workload/warmup.h"

namespace flitwise {

// A workload for every GPU of a fabric, and their common record.
class Job {
 public:
  virtual ~Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  virtual Workload& workload(GpuId gpu) = 0;
  // Every operation has completed or failed. A job with a set end never is.
  virtual bool done() const = 0;
  // Asked between windows whenever it is done. Returns whether it has given the GPUs more to do.
  virtual bool next_phase(Time /*now*/) { return false; }
  // It waits for nothing but its own next arrival.
  virtual bool idle() const { return false; }
  // It starts, or starts to be measured, once the fabric has settled. It is told that time in advance.
  virtual bool is_warming_up() const { return false; }
  virtual void end_warmup(Time /*start*/, Warmup::Verdict /*verdict*/) {}
  // The length of the measurement that follows, where that is set.
  virtual Time duration() const { return 0; }
  // Of synthetic traffic.
  virtual Flow flow() const { return {}; }
  // It could use a higher rate than it gets, and so may have a limit.
  virtual bool seeks_rate() const { return true; }
  virtual KernelLoad kernel_load(GpuId /*gpu*/, Time /*now*/) const { return {}; }
  // Of payload, in the phase that it is in. 0 for a job that is never fast-forwarded.
  virtual std::uint64_t planned_packets() const { return 0; }
  virtual Survey survey(Fabric& /*fabric*/, Time /*now*/, Survey::Scale /*scale*/) { return {}; }
  // When its clock next starts any communication, and at most `until`.
  virtual Time next_start(Time /*now*/, Time until) const { return until; }
  // Ends kernels whose times are known from earlier ones, and returns what is then to be skipped.
  virtual std::optional<Recorder::Skipped> end_known_kernels(Time /*now*/) { return std::nullopt; }
  // From 0 to 1, for a progress line.
  virtual double share_done(Time now) const = 0;
  // Who waits for what, a line each.
  virtual std::vector<std::string> waits(Fabric& /*fabric*/) const { return {}; }
  // A fault has left the job unable to go on: its remaining operations fail. False if it has none to name.
  virtual bool abort(Time /*now*/) { return false; }
  // The same job from its start, with the warm-up that this one has had; null if it is made of kernels.
  virtual std::unique_ptr<Job> again() const { return nullptr; }
  // Once, when the run has ended at `now`.
  virtual void conclude(Time now, Result& result) = 0;

  TrafficClass traffic_class = 0;  // of the operations that name none

  const Recorder::Window& window() const { return recorders_.front().window(); }
  // Both are summed over the threads.
  Recorder::Totals totals() const;
  Recorder recorder() const;
  void follow(Timeline& timeline);
  // Once its strands have dropped those bytes. All times that a job is told are the fabric's.
  virtual void skip(Time now, Recorder::Skipped more);
  const Recorder::Skipped& skipped() const { return skipped_; }

 protected:
  Job(const Fabric& fabric, Recorder::Window window);

  const Fabric& host() const { return *host_; }
  // A strand for each long access that the GPUs' engines are at.
  static void survey_long_accesses(Fabric& fabric, Survey& survey);
  // For a job whose window began at kNever. Nothing may have been recorded for a time in the new one.
  void open_window(Recorder::Window window);
  // Where a GPU's workload records. Between windows, any will do.
  Recorder& record(GpuId gpu = 0) { return recorders_[host_->shard_of(gpu)]; }

 private:
  const Fabric* host_;
  Recorder::Skipped skipped_;
  std::vector<Recorder> recorders_;  // by shard
};

}  // namespace flitwise
