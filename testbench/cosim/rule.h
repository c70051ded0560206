#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "models/base/check.h"
#include "models/base/time.h"

namespace flitwise {

// The cycles that a design may take over anything, under its contract. MaxLatency in testbench/contracts.
inline constexpr Cycle kMaxLatency = 64;

// A design has broken a rule of its contract.
class RuleBroken : public CheckFailure {
 public:
  RuleBroken(std::string_view its_rule, std::string_view how)
      : CheckFailure(fmt::format("breaks {}: {}", its_rule, how)), rule(its_rule) {}

  std::string rule;
};

// The arguments say how the rule is broken.
template <class... Arguments>
void require_rule(bool holds, std::string_view rule, fmt::format_string<Arguments...> how,
                  Arguments&&... arguments) {
  if (!holds) [[unlikely]] {
    throw RuleBroken(rule, fmt::format(how, std::forward<Arguments>(arguments)...));
  }
}

}  // namespace flitwise
