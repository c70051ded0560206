#include <flitwise/settings.h>
#include <fmt/format.h>
#include <optional>
#include <string>
#include <vector>

#include "models/base/check.h"
#include "testbench/config/conflicts.h"
#include "testbench/config/settings.h"
#include "testbench/config/system.h"

namespace flitwise {

Settings Settings::of(const std::string& system, const std::vector<std::string>& overrides, int tier,
                      const Policies& policies) {
  const SystemConfig config = load_system(system, overrides, policies).config;
  if (tier < 1 || tier > config.topology.tiers())
    throw InputError(fmt::format("{} has no tier {}; its last is {}", system, tier, config.topology.tiers()));
  return {config.tiers.at(tier - 1),
          config.packet,
          config.transaction,
          config.switches.at(tier - 1),
          config.gpu,
          config.routing,
          policies};
}

Settings Settings::of_protocol(const std::string& family) {
  return of("generic-gpu", {"link.protocol=" + family});
}

// As those of the smallest system with a switch.
void Settings::validate() const {
  SystemConfig config;
  config.topology.gpus = 2;
  config.packet = packet;
  config.transaction = transaction;
  config.routing = routing;
  config.switches.fill(switches);
  config.gpu = gpu;
  config.policies = policies;
  config.tiers.fill(*this);
  refuse_taken_names(policies);
  for (const Setting& setting : all_settings()) {
    if (setting.key.starts_with("topology.")) continue;
    try {
      setting.domain.require(setting.field.get(config, 0), policies);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", setting.key, error.what()));
    }
  }
  std::optional<RoutePlan> plan;
  if (const std::optional<Conflict> conflict = find_conflict(config, plan))
    throw InputError(conflict->problem);
}

}  // namespace flitwise
