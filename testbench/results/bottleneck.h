#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/fabric/fabric.h"
#include "testbench/results/limit.h"
#include "testbench/results/path_table.h"

namespace flitwise {

// Where a run was tightest.
struct Bottleneck {
  static constexpr std::array<std::string_view, 5> kUses{"payload", "headers", "padding", "controls",
                                                         "replays"};

  struct Link {
    std::string from;  // such as gpu0.3
    std::string to;
    double utilisation;
    std::array<double, kUses.size()> use;  // shares of the time, which add up to that
  };
  struct Wait {
    PathRow row;
    std::string_view cause;
  };

  struct ChipUse {
    std::string chip;
    std::vector<double> utilisation;  // by port
  };

  std::optional<Limit> limit;
  Time duration = 0;                                       // from time zero, over which links are averaged
  std::vector<Link> links;                                 // the busiest first
  std::optional<Wait> wait;                                // the longest in the latency breakdown
  std::vector<std::pair<std::string_view, double>> waits;  // in ns, by cause, over all places
  std::vector<ChipUse> chips;                              // the busiest, in the order of their numbers
};

// When the last frame of any link ends.
Time last_frame_end(const Fabric& fabric);
Bottleneck find_bottleneck(const Fabric& fabric, Time duration, const std::vector<PathRow>& path);

}  // namespace flitwise
