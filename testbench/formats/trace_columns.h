#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "testbench/formats/quantity.h"

namespace flitwise {

enum class TraceColumn : std::uint8_t {
  kId,
  kTime,
  kSrc,
  kOp,
  kAfter,
  kDst,
  kAddress,
  kBytes,
  kValue,
  kCompare,
  kExpect,
  kUntil,
  kDuration,
  kGroup,
  kDtype,
  kClass,
  // Only a trace with collectives has a use for these.
  kStream,
  kRoot,
  kTokens,
  kTopK,
  kExperts,
  kNodesPerToken,
  kMethod,
};

// In the order of TraceColumn.
inline constexpr auto kTraceColumnNames =
    std::to_array<std::string_view>({"id",      "time_ns",         "src",         "op",     "after",
                                     "dst",     "address",         "bytes",       "value",  "compare",
                                     "expect",  "until",           "duration_ns", "group",  "dtype",
                                     "class",   "stream",          "root",        "tokens", "top_k",
                                     "experts", "nodes_per_token", "method"});

inline constexpr std::size_t kLongestId = 1024;

inline Time parse_ns(std::string_view text) { return parse_time_in(text, kNanosecond); }

}  // namespace flitwise
