#pragma once

#include <deque>
#include <map>
#include <optional>

#include "testbench/workload/program_runner.h"

namespace flitwise {

// Remembers how long kernels took that were launched together and had the fabric to themselves. When the same
// ones are being launched again, and nothing else will communicate meanwhile, it ends them unrun.
class KnownKernels {
 public:
  // At each checkpoint. Returns what the job is then to skip, if anything.
  std::optional<Recorder::Skipped> look(std::deque<ProgramRunner>& runners, Time now, Time skipped);

 private:
  // Times are on the job's clock. In a record, they count from the last launch.
  struct Launch {
    GpuId gpu;
    std::uint32_t task;
    Time launched;
    Time ended = kNever;
  };
  struct Batch {
    std::uint64_t likeness = 0;
    std::uint64_t payload = 0;
    Time last_launch = 0;
    Time shortest_delay = kNever;  // of their launches
    std::vector<Launch> launches{};
  };

  static std::optional<Batch> batch_in_launch(std::deque<ProgramRunner>& runners, Time now, Time skipped);
  void follow(const std::deque<ProgramRunner>& runners, bool has_changed);
  const Batch* record_like(const Batch& batch) const;

  std::uint64_t changes_ = 0;
  std::optional<Batch> followed_;
  std::multimap<std::uint64_t, Batch> records_;  // by likeness
};

}  // namespace flitwise
