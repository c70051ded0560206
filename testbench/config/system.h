#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "models/fabric/route_plan.h"
#include "models/fabric/system_config.h"

namespace flitwise {

struct ResolvedSetting {
  using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<int>>;

  std::string key;
  std::string unit;    // empty for a plain count or a choice
  std::string origin;  // published, derived, assumed, fitted or user
  std::string note;    // the source or reason; for a user's plain value, where it was given
  std::string help;
  Value value;  // a choice is its name, and auto is "auto"
};

struct System {
  std::string name;  // of the preset, or the file's stem
  std::string description;
  std::string evidence;  // measured, published or sketch; empty if neither the file nor a base says
  SystemConfig config;
  std::optional<RoutePlan> plan;  // if checking the settings took one
  // Those that have an effect. A tier's key appears only where it differs from the general one.
  std::vector<ResolvedSetting> settings;
  std::vector<std::pair<std::string, std::string>> files;  // path and SHA-256 of each file read
  std::vector<std::string> warnings;  // a line for each thing that can be simulated, but is hardly meant
};

// Resolves a preset or a file, its bases and the KEY=VALUE overrides, or throws an InputError. The settings
// may name the user's own policies.
System load_system(const std::string& preset_or_path, const std::vector<std::string>& overrides,
                   const Policies& policies = {});

// In alphabetical order.
std::vector<std::string> preset_names();

// Markdown tables of every setting: key, unit, allowed values, default, help.
std::string settings_reference();

}  // namespace flitwise
