#pragma once

#include <deque>
#include <string>
#include <vector>

#include "testbench/cli/arguments.h"
#include "testbench/cosim/benches/placement.h"
#include "testbench/results/result.h"

namespace flitwise {

// The RTL instances that --rtl puts into a fabric.
class RtlInstances {
 public:
  RtlInstances(const Arguments& arguments, Fabric& fabric, std::uint64_t seed);

  // The blocks that `all` has left out.
  const std::vector<std::string>& notes() const { return notes_; }

  // Counts what was compared, and saves the waveform of a mismatch. An option whose instances all stayed idle
  // has checked nothing, and fails.
  void conclude(Result& result) const;

 private:
  struct Option {
    std::string text;
    std::deque<Placement::Request> requests;  // one for each block
  };

  void add(Option& option, Fabric& fabric, std::uint64_t seed);

  const Arguments* arguments_;
  RtlPlaces places_;
  std::deque<Option> options_;
  std::deque<Placement> placements_;
  std::vector<std::string> notes_;
};

// Writes the waveform that leads up to a mismatch into the current folder, and returns the file's name.
std::string save_mismatch_waves(const Lockstep& lockstep, std::uint64_t seed);

}  // namespace flitwise
