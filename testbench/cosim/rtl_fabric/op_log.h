#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/base/ids.h"
#include "models/base/time.h"

namespace flitwise {

// The steps of an operation between the times that the RTL's ports show. The one at the target has both the
// request's `dst` and the response's `src`.
struct RtlStep {
  std::string_view leg;
  std::string_view place;
};
inline constexpr std::array<RtlStep, 9> kRtlSteps{{{"request", "src"},
                                                   {"request", "cable1"},
                                                   {"request", "hop1"},
                                                   {"request", "cable2"},
                                                   {"request", "dst"},
                                                   {"response", "cable1"},
                                                   {"response", "hop1"},
                                                   {"response", "cable2"},
                                                   {"response", "dst"}}};

// The accesses that a job has completed, on the model or on the RTL.
struct OpLog {
  struct Op {
    GpuId gpu;
    std::uint64_t id;
    Time issued;
    Time completed;
    bool is_one_packet;  // known only in the RTL
  };

  std::vector<Op> ops;
  // Means of the last packets of those that crossed the switch in the measured window.
  std::array<double, kRtlSteps.size()> step_ns{};
};

}  // namespace flitwise
