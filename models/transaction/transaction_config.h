#pragma once

#include <cstdint>
#include <optional>

namespace flitwise {

enum class Recovery : std::uint8_t { kIsolate, kRetry };

struct TransactionConfig {
  int tags = 65536;             // request packets that a GPU may have outstanding
  int target_requests = 65536;  // requests that a GPU serves at once; further ones keep their link credits
  int queue_flits = 1024;       // of each port and virtual channel: from this fill on, the sender waits
  Recovery recovery = Recovery::kIsolate;
  std::optional<double> timeout_ns;  // from the report of a loss; auto: twice the longest idle round trip
  int max_retries = 8;               // retry: of one request
};

}  // namespace flitwise
