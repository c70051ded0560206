// Checks a schedule by playing it through without a fabric. Each function throws an InputError that names the
// culprit.
#pragma once

#include "testbench/formats/schedule.h"

namespace flitwise {

// A rank's tasks, each after those that it depends on, and otherwise as they are listed.
std::vector<std::uint32_t> dependency_order(const Schedule& schedule, unsigned rank);

enum class ReceiveSizes : std::uint8_t {
  kInOrder,  // equal to those of the sends, whose order does not depend on time
  kExact,
  kAtLeast
};

// Names sends and receives, which pair as in MPI: by source and tag, in the order in which they start. The
// run itself decides that order, except at a rank that receives from any rank or with any tag. Those are
// paired here, where computation takes its time and any communication a microsecond. Refuses what is left
// unpaired, a cycle within a rank or across ranks, and a schedule with no traffic.
void dry_run(Schedule& schedule, ReceiveSizes sizes);

}  // namespace flitwise
