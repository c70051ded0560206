#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testbench/config/domain.h"
#include "testbench/config/field.h"

namespace flitwise {

// When a setting has an effect. It may depend only on settings that always have one, and on earlier ones.
struct Condition {
  std::string_view text;  // completes "only with"
  bool (*holds)(const SystemConfig&, int link_kind);
};

// Where a default comes from, in the words of a system file.
struct Provenance {
  std::string_view origin = "assumed";
  std::string_view source{};

  std::string note() const { return source.empty() ? "default" : "default: " + std::string(source); }
};

// All that is known about a setting. Its default is that of its member.
struct Setting {
  std::string_view key;
  Field field;
  std::string_view unit;
  Domain domain;
  std::string_view help;
  const Condition* condition = nullptr;
  Provenance provenance{};

  bool applies(const SystemConfig& config, int link_kind) const {
    const TopologyConfig& topology = config.topology;
    return link_kind < (field.scope() == Field::Scope::kLinks      ? topology.link_kinds()
                        : field.scope() == Field::Scope::kSwitches ? topology.tiers()
                                                                   : 1) &&
           (condition == nullptr || condition->holds(config, link_kind));
  }
};

// Section by section, in the order in which they are shown.
const std::vector<Setting>& all_settings();

// Throws an InputError if one of the user's policies has the name of a built-in one.
void refuse_taken_names(const Policies& own);

// For a key that the program itself spells; a user's goes through parse_assignment.
const Setting& setting_named(std::string_view key);

}  // namespace flitwise
