#pragma once

#include <deque>
#include <iosfwd>

#include "models/fabric/fabric.h"

namespace flitwise {

// The credits, queues and link states of chosen chips' ports, as they change.
class LinkWaves {
 public:
  static constexpr std::size_t kMostChanges = 1'000'000;

  // Before the run. Changes before `start` only set the first values.
  LinkWaves(Fabric& fabric, const std::vector<ChipId>& chips, Time start);

  // From which on changes were too many to keep, or kNever.
  Time horizon() const;
  // As VCD.
  void write(std::ostream& out, const std::vector<LinkManager::Change>& link_changes, Time end) const;

 private:
  struct Change {
    Time time;
    std::uint32_t variable;  // of its chip
    std::uint32_t value;
  };
  // Chips share nothing, so each has its part of the limit.
  struct ChipLog {
    ChipId chip;
    std::size_t most;
    Time start;
    std::vector<std::uint32_t> first_values;
    std::vector<Change> changes{};
    Time horizon = kNever;

    void add(Change change);
  };
  const Fabric* fabric_;
  Time start_;
  std::uint32_t per_port_;  // variables
  std::deque<ChipLog> logs_;
};

}  // namespace flitwise
