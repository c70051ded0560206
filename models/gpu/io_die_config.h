#pragma once

#include <optional>

namespace flitwise {

// The link between a GPU's compute die and the die that has its ports.
struct IoDieConfig {
  double gbyte_per_s = 2048;  // each way
  double latency_ns = 10;
  std::optional<int> buffer_flits;  // of each virtual channel, at each end; auto: twice a round trip
};

}  // namespace flitwise
