#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/config/settings.h"

namespace flitwise {

// A setting, for one tier or in general.
struct SettingKey {
  static constexpr int kNic = kMaxTiers;

  const Setting* setting = nullptr;
  std::optional<int> tier;  // from 0, although its name counts from 1; or kNic for the link to a NIC

  static SettingKey of_link(const Setting& setting, int link_kind, const TopologyConfig& topology) {
    return {&setting, link_kind == topology.nic_link() ? kNic : link_kind};
  }
  std::string name() const;
  bool operator==(const SettingKey&) const = default;
};

// Every key that a user may write, each general one followed by those of its tiers.
std::vector<SettingKey> all_keys();

// The same, by their names.
const std::map<std::string, SettingKey, std::less<>>& keys_by_name();

// Throws an InputError that begins with `where`.
SettingKey find_key(std::string_view name, const std::string& where);

// One value that a file or --set gives.
struct Assignment {
  SettingKey key;
  SettingValue value;
  std::string where;  // "file:line" or "--set"
  std::string origin;
  std::string note;
};

// What one file gives, or all of --set.
using Layer = std::vector<Assignment>;

// With the origin `user`. Throws an InputError for an unknown key or a value outside its domain.
Assignment parse_assignment(std::string_view key, std::string_view text, const std::string& where);

// Of two values for one key, the later counts.
Layer parse_overrides(const std::vector<std::string>& overrides);

}  // namespace flitwise
