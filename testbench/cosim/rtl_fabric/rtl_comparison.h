#pragma once

#include <memory>
#include <span>

#include "testbench/config/system.h"
#include "testbench/cosim/rtl_fabric/rtl_run.h"

namespace flitwise {

// --rtl fabric: follows a job on the model, runs it again on the RTL fabric, and compares the two.
class RtlComparison {
 public:
  // Before the model's run. Throws InputError if the RTL cannot be this system, or cannot run this kind of
  // job.
  RtlComparison(const System& system, Fabric& fabric, const Job& job);
  RtlComparison(const RtlComparison&) = delete;
  RtlComparison& operator=(const RtlComparison&) = delete;

  const std::vector<std::string>& notes() const { return notes_; }
  // After that run. Throws InputError for a job that proves too long or too large for the RTL.
  void conclude(std::span<const std::unique_ptr<Job>> backgrounds, std::uint64_t seed,
                const RtlRun::GoOn& go_on, Result& result) const;

 private:
  // What one GPU has completed. GPUs may be on different threads.
  struct Follower {
    std::vector<OpLog::Op> ops;
    PathTable path;
  };

  OpLog model_log() const;
  void judge_times(const OpLog& model, const OpLog& rtl, bool has_backgrounds, Result& result) const;

  const Fabric* fabric_;
  const Job* job_;
  std::vector<std::string> notes_;
  RtlHardware::Shapes shapes_;
  std::vector<Follower> followers_;
};

}  // namespace flitwise
