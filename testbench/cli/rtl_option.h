#pragma once

#include <deque>
#include <string>
#include <vector>

#include "testbench/cli/arguments.h"
#include "testbench/cosim/benches/placement.h"
#include "testbench/cosim/rtl_fabric/rtl_comparison.h"
#include "testbench/results/result.h"

namespace flitwise {

// The RTL instances that --rtl puts into a fabric, or beside it.
class RtlInstances {
 public:
  RtlInstances(const Arguments& arguments, const System& system, Fabric& fabric, const Job& job,
               std::uint64_t seed);

  // The blocks that `all` has left out, and the delays that differ from the RTL fabric's.
  const std::vector<std::string>& notes() const { return notes_; }

  // Counts what was compared, and saves the waveform of a mismatch. A block whose instances all stayed idle
  // has checked nothing, and fails. Then it runs the RTL fabric.
  void conclude(std::span<const std::unique_ptr<Job>> backgrounds, const RtlRun::GoOn& go_on,
                Result& result) const;

 private:
  struct Option {
    std::string text;
    std::deque<Placement::Request> requests;  // one for each block
  };

  void add(Option& option, Fabric& fabric);
  void conclude_lockstep(Result& result) const;
  static void report_idle_blocks(const Option& option, Result& result);

  const Arguments* arguments_;
  std::uint64_t seed_;
  std::optional<RtlComparison> comparison_;
  RtlPlaces places_;
  std::deque<Option> options_;
  std::deque<Placement> placements_;
  std::vector<std::string> notes_;
};

// Writes the waveform that leads up to a mismatch into the current folder, and returns the file's name.
std::string save_mismatch_waves(const Lockstep& lockstep);

}  // namespace flitwise
