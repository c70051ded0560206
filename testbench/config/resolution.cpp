#include "testbench/config/resolution.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/check.h"
#include "testbench/config/bundles.h"
#include "testbench/config/conditions.h"
#include "testbench/config/conflicts.h"

namespace flitwise {
namespace {

const Assignment* find_in(const Layer& layer, const SettingKey& key) {
  for (const SettingKey& wanted : {key, SettingKey{key.setting, std::nullopt}}) {
    const auto found = std::ranges::find(layer, wanted, &Assignment::key);
    if (found != layer.end()) return &*found;
  }
  return nullptr;
}

// A system that describes its reduction unit has asked for one, though it may leave out the table's size.
Assignment entries_implied_by(const Assignment& given) {
  Assignment entries = parse_assignment("switch.reduction_entries", "4096", given.where);
  entries.origin = "assumed";
  entries.note = fmt::format("{} asks for a reduction unit", given.key.name());
  return entries;
}

}  // namespace

Resolution::Resolution(std::span<const Layer> layers, const Policies& policies) : layers_(layers) {
  config_.policies = policies;
  for (const Layer& layer : layers) {
    for (const Assignment& given : layer) {
      for (const BundleSet& set : all_bundle_sets()) {
        if (given.key.setting == &set.selector()) bundles_.emplace(&given, set.read(given));
      }
      if (given.key.setting->condition == &kWithReduction) implied_ = {entries_implied_by(given)};
    }
  }
  // The topology and the unconditional settings go first, for the conditions to read.
  for (const bool is_late : {false, true}) {
    for (const Setting& setting : all_settings()) {
      if ((setting.condition != nullptr && !setting.key.starts_with("topology.")) != is_late) continue;
      apply(setting);
    }
  }
  // A minimum or maximum over all tiers must not see values that no link has.
  std::fill(config_.tiers.begin() + config_.topology.tiers(), config_.tiers.end(), config_.tiers.front());
}

void Resolution::refuse_unknown_policies() const {
  for (const SettingKey& key : all_keys()) {
    const Assignment* const given = winner(key).assignment;
    if (given == nullptr || key.setting->domain.kind != Domain::Kind::kPolicy) continue;
    try {
      key.setting->domain.require(given->value, config_.policies);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}: {}", given->where, given->key.name(), error.what()));
    }
  }
}

void Resolution::apply(const Setting& setting) {
  for (int tier = 0; tier < (setting.field.per_tier() ? kMaxTiers : 1); ++tier) {
    if (setting.applies(config_, tier)) setting.field.set(config_, tier, value({&setting, tier}));
  }
}

Resolution::Winner Resolution::winner(const SettingKey& key) const {
  const BundleSet* bundles = bundles_covering(*key.setting);
  // A setting of the whole fabric follows the first tier's bundle.
  const std::optional<int> selecting_tier = key.setting->field.per_tier() ? key.tier : 0;
  for (int index = static_cast<int>(layers_.size()) - 1; index >= 0; --index) {
    const Layer& layer = layers_[index];
    if (const Assignment* given = find_in(layer, key)) return {given, given, 2 * index + 1};
    if (bundles == nullptr) continue;
    if (const Assignment* selection = find_in(layer, {&bundles->selector(), selecting_tier})) {
      return {find_in(bundles_.at(selection), key), selection, 2 * index};
    }
  }
  return {.assignment = find_in(implied_, key)};
}

SettingValue Resolution::value(const SettingKey& key) const {
  const Assignment* given = winner(key).assignment;
  return given != nullptr ? given->value : key.setting->field.get(SystemConfig{}, 0);
}

bool Resolution::has_effect(const SettingKey& key) const {
  for (int tier = 0; tier < kMaxTiers; ++tier) {
    if (key.tier.value_or(tier) == tier && key.setting->applies(config_, tier)) return true;
  }
  return false;
}

bool Resolution::is_overridden_by_tiers(const SettingKey& key) const {
  if (key.tier || !has_effect(key)) return false;
  for (int tier = 0; tier < kMaxTiers; ++tier) {
    if (!key.setting->applies(config_, tier)) continue;
    const Assignment* cause = winner({key.setting, tier}).cause;
    if (cause == nullptr || cause->key != SettingKey{key.setting, tier}) return false;
  }
  return true;
}

void Resolution::refuse_as_idle(const Assignment& given) const {
  const int tiers = config_.topology.tiers();
  const std::string reason = given.key.tier.value_or(0) >= tiers
                                 ? fmt::format("this topology has no tier beyond tier{}", tiers)
                                 : fmt::format("it applies only with {}", given.key.setting->condition->text);
  throw InputError(fmt::format("{}: {}: would have no effect: {}", given.where, given.key.name(), reason));
}

void Resolution::refuse_conflicts(std::optional<RoutePlan>& plan) const {
  const std::optional<Conflict> conflict = find_conflict(config_, plan);
  if (!conflict) return;
  Winner culprit;
  for (const std::string_view name : conflict->keys) {
    const Winner candidate = winner({&setting_named(name), conflict->tier});
    if (candidate.rank > culprit.rank) culprit = candidate;
  }
  if (culprit.cause == nullptr) throw InputError(conflict->problem);
  throw InputError(
      fmt::format("{}: {}: {}", culprit.cause->where, culprit.cause->key.name(), conflict->problem));
}

std::vector<ResolvedSetting> Resolution::settings() const {
  std::vector<ResolvedSetting> rows;
  for (const SettingKey& key : all_keys()) {
    if (!has_effect(key) || (key.tier && value(key) == value({key.setting, std::nullopt}))) continue;
    const Assignment* given = winner(key).assignment;
    const Provenance& provenance = key.setting->provenance;
    rows.push_back({.key = key.name(),
                    .unit = std::string(key.setting->unit),
                    .origin = given != nullptr ? given->origin : std::string(provenance.origin),
                    .note = given != nullptr ? given->note : provenance.note(),
                    .help = std::string(key.setting->help),
                    .value = key.setting->domain.shown(value(key))});
  }
  return rows;
}

}  // namespace flitwise
