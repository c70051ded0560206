#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "testbench/config/system.h"

namespace flitwise {

using Auto = std::monostate;
// A choice is held as its index, and a policy by its name.
using SettingValue =
    std::variant<Auto, bool, std::int64_t, double, std::vector<int>, std::vector<Wiring>, std::string>;

// The values that a setting may take. Files and --set both reach it as text, so they accept the same.
struct Domain {
  enum class Kind : std::uint8_t {
    kFlag,
    kChoice,
    kPolicy,
    kCount,
    kCounts,
    kBytes,
    kReal,
    kNanoseconds,
    kLinks
  };

  Kind kind = Kind::kFlag;
  double least = 0;
  double most = 0;
  bool power_of_two = false;
  unsigned multiple = 1;
  bool takes_auto = false;
  std::vector<std::string_view> choices{};  // in the order of the enumeration; or the built-in policies
  // Of a policy: the names that the user's own add. They are known only once the whole system is loaded.
  std::vector<std::string> (*policies_in)(const Policies&) = nullptr;

  // Throws an InputError that says what is allowed, without a location.
  SettingValue parse(std::string_view text) const;
  // Likewise, for a value that is there already. It may name one of the user's own policies.
  void require(const SettingValue& value, const Policies& own) const;
  ResolvedSetting::Value shown(const SettingValue& value) const;
  // In words, such as "1 to 16".
  std::string allowed() const;
};

}  // namespace flitwise
