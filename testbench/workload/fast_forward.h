#pragma once

#include <array>

#include "testbench/workload/job.h"
#include "testbench/workload/steady_rates.h"

namespace flitwise {

// Once a job's rates have settled, drops bytes that it has yet to begin, and sets its clock forward by the
// time that they would have taken. The fabric and its clock are left alone.
class FastForward {
 public:
  // A job, or a phase of one, with no more packets of payload is simulated in full.
  static constexpr std::uint64_t kMostExactPackets = 4'000'000;

  // It looks at nothing before `from`.
  FastForward(Job& job, Fabric& fabric, Time from) : job_(&job), fabric_(&fabric), from_(from) {}

  // Between windows, at times that do not depend on them.
  void look(Time now);

 private:
  bool skip(Time now, const Survey& survey, const SteadyRates& steady);

  void set_forward(Time now, Recorder::Skipped skipped);
  std::uint64_t simulated_packets(const Survey& survey) const;

  Job* job_;
  Fabric* fabric_;
  Time from_;
  Time next_look_ = 0;
  Time stage_start_ = 0;
  std::uint64_t packets_before_ = 0;
  std::array<SteadyRates, 2> scales_;
};

}  // namespace flitwise
