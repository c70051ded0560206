#pragma once

#include <map>
#include <vector>

#include "models/transaction/duplicate_filter.h"
#include "models/transaction/retry_table.h"
#include "models/transaction/transaction_layer.h"

namespace flitwise {

// A request that is out, and of which no answer will come.
struct TransactionLayer::Unanswered {
  std::uint32_t tag;
  std::uint32_t serial;
  // kTimeout: it was lost. kUnreachable: its response had no route. kGpuDown. kOk: it was never sent.
  OpStatus cause;
  Time since = 0;
};

// What a transaction layer needs only in a fabric that may lose packets.
struct TransactionLayer::Guard {
  bool retries;
  unsigned max_retries;
  Cycle timeout;
  SpanKey retry_span;
  bool repair_expected = false;
  Time routes_changed = -1;
  std::uint32_t given_up = 0;  // the last serial number before the GPU last went down
  RetryTable out{};
  std::multimap<Cycle, Unanswered> timers{};
  std::vector<Unanswered> parked{};  // until there may be a route
  DuplicateFilter filter{};
  Stats stats{};
};

}  // namespace flitwise
