#include "testbench/config/resolution.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/check.h"
#include "testbench/config/bundles.h"
#include "testbench/config/conditions.h"
#include "testbench/config/conflicts.h"
#include "testbench/config/system_file.h"

namespace flitwise {
namespace {

const Assignment* find_in(const Layer& layer, const SettingKey& key, bool takes_general = true) {
  for (const SettingKey& wanted : {key, SettingKey{key.setting, std::nullopt}}) {
    const auto found = std::ranges::find(layer, wanted, &Assignment::key);
    if (found != layer.end()) return &*found;
    if (!takes_general) break;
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

Resolution::Resolution(std::span<const Layer> layers, const Policies& policies)
    : layers_(layers.begin(), layers.end()) {
  config_.policies = policies;
  // The topology and the unconditional settings go first, and then the routes, for the conditions to read.
  const auto turn_of = [](const Setting& setting) {
    if (setting.key.starts_with("topology.")) return 0;
    return setting.condition == nullptr ? 1 : setting.key.starts_with("routing.") ? 2 : 3;
  };
  const auto apply_turn = [&](int turn) {
    for (const Setting& setting : all_settings()) {
      if (turn_of(setting) == turn) apply(setting);
    }
  };
  apply_turn(0);
  if (config_.topology.has_nics()) imply_network();
  read_selections();
  for (const int turn : {1, 2, 3}) apply_turn(turn);
  // A minimum or maximum over all tiers must not see values that no link or switch has.
  const TopologyConfig& topology = config_.topology;
  std::fill(config_.tiers.begin() + topology.link_kinds(), config_.tiers.end(), config_.tiers.front());
  const std::vector<int> with_switches = reach_of({&setting_named("switch.clock_ghz"), std::nullopt});
  for (int tier = 0; tier < kMaxTiers && !with_switches.empty(); ++tier) {
    if (topology.has_switches_of(tier + 1)) continue;
    const Forwarding of_gpus = config_.switches.at(tier).forwarding;
    config_.switches.at(tier) = config_.switches.at(with_switches.front());
    config_.switches.at(tier).forwarding = of_gpus;
  }
}

void Resolution::read_selections() {
  for (const Layer& layer : layers_) {
    for (const Assignment& given : layer) {
      for (const BundleSet& set : all_bundle_sets()) {
        if (given.key.setting == &set.selector()) bundles_.emplace(&given, set.read(given));
      }
      if (given.key.setting->condition == &kWithReduction) implied_ = {entries_implied_by(given)};
    }
  }
}

// The layer that first asks for NICs gets the keys of their links and of the network that no layer has.
void Resolution::imply_network() {
  const bool is_node_tree = config_.topology.kind == TopologyKind::kNodeTree;
  const SettingKey asks{&setting_named(is_node_tree ? "topology.nics" : "topology.gpus_per_node"),
                        std::nullopt};
  const auto asking =
      std::ranges::find_if(layers_, [&](const Layer& layer) { return find_in(layer, asks) != nullptr; });
  SystemFile file = parse_system_file(embedded_implied().at("nics"), "the defaults of a system with NICs");
  Layer missing;
  for (Assignment& implied : file.layer) {
    if (implied.key.tier != SettingKey::kNic) {
      implied.key.tier = implied.key.tier.value_or(0) + config_.topology.node_tiers() - 1;
      of_network_.insert(implied.key.setting);
    }
    // A protocol that a layer chooses brings its own rate and buffers.
    const BundleSet* const bundles = bundles_covering(*implied.key.setting);
    const SettingKey selector{bundles != nullptr ? &bundles->selector() : nullptr, implied.key.tier};
    const auto speaks_of_it = [&](const Layer& layer) {
      return std::ranges::any_of(
          layer, [&](const auto& given) { return given.key == implied.key || given.key == selector; });
    };
    if (std::ranges::none_of(layers_, speaks_of_it)) missing.push_back(implied);
  }
  asking->insert(asking->end(), missing.begin(), missing.end());
}

// A change to a node's protocol, medium, cables or pipeline leaves the network behind its NICs alone.
bool Resolution::takes_general(const SettingKey& key) const {
  if (key.tier == SettingKey::kNic) return false;
  if (of_network_.empty() || key.tier.value_or(0) < config_.topology.node_tiers()) return true;
  return !of_network_.contains(key.setting) && bundles_covering(*key.setting) == nullptr;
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
  for (int kind = 0; kind < kMaxLinkKinds; ++kind) {
    if (setting.applies(config_, kind))
      setting.field.set(config_, kind, value(SettingKey::of_link(setting, kind, config_.topology)));
  }
}

std::vector<int> Resolution::reach_of(const SettingKey& key) const {
  std::vector<int> kinds;
  for (int kind = 0; kind < kMaxLinkKinds; ++kind) {
    const SettingKey own = SettingKey::of_link(*key.setting, kind, config_.topology);
    if ((key.tier ? key.tier == own.tier : takes_general(own)) && key.setting->applies(config_, kind))
      kinds.push_back(kind);
  }
  return kinds;
}

Resolution::Winner Resolution::winner(const SettingKey& key) const {
  const BundleSet* bundles = bundles_covering(*key.setting);
  // A setting of the whole fabric follows the first tier's bundle.
  const std::optional<int> selecting_tier = key.setting->field.per_tier() ? key.tier : 0;
  for (int index = static_cast<int>(layers_.size()) - 1; index >= 0; --index) {
    const Layer& layer = layers_[index];
    if (const Assignment* given = find_in(layer, key, takes_general(key)))
      return {given, given, 2 * index + 1};
    if (bundles == nullptr) continue;
    if (const Assignment* selection =
            find_in(layer, {&bundles->selector(), selecting_tier}, takes_general(key))) {
      return {find_in(bundles_.at(selection), {key.setting, std::nullopt}), selection, 2 * index};
    }
  }
  return {.assignment = find_in(implied_, key, takes_general(key))};
}

SettingValue Resolution::value(const SettingKey& key) const {
  const Assignment* given = winner(key).assignment;
  return given != nullptr ? given->value : key.setting->field.get(SystemConfig{}, 0);
}

bool Resolution::has_effect(const SettingKey& key) const { return !reach_of(key).empty(); }

bool Resolution::is_overridden_by_tiers(const SettingKey& key) const {
  return !key.tier && has_effect(key) && std::ranges::all_of(reach_of(key), [&](int tier) {
    const Assignment* cause = winner({key.setting, tier}).cause;
    return cause != nullptr && cause->key == SettingKey{key.setting, tier};
  });
}

void Resolution::refuse_as_idle(const Assignment& given) const {
  const TopologyConfig& topology = config_.topology;
  std::string reason = fmt::format("this topology has no tier beyond tier{}", topology.tiers());
  if (given.key.tier == SettingKey::kNic && !topology.has_nics()) {
    reason = fmt::format("it applies only with {}", kWithNics.text);
  } else if (given.key.tier == SettingKey::kNic || given.key.tier.value_or(0) < topology.tiers()) {
    reason = fmt::format("it applies only with {}", given.key.setting->condition->text);
  }
  throw InputError(fmt::format("{}: {}: would have no effect: {}", given.where, given.key.name(), reason));
}

void Resolution::refuse_conflicts(std::optional<RoutePlan>& plan) const {
  const std::optional<Conflict> conflict = find_conflict(config_, plan);
  if (!conflict) return;
  Winner culprit;
  for (const std::string_view name : conflict->keys) {
    const Winner candidate = winner(SettingKey::of_link(
        setting_named(name), setting_named(name).field.per_tier() ? conflict->tier : 0, config_.topology));
    if (candidate.rank > culprit.rank) culprit = candidate;
  }
  if (culprit.cause == nullptr) throw InputError(conflict->problem);
  throw InputError(
      fmt::format("{}: {}: {}", culprit.cause->where, culprit.cause->key.name(), conflict->problem));
}

std::vector<ResolvedSetting> Resolution::settings() const {
  std::vector<ResolvedSetting> rows;
  for (const SettingKey& key : all_keys()) {
    if (!has_effect(key)) continue;
    const Assignment* given = winner(key).assignment;
    if (!takes_general(key) ? given == nullptr : key.tier && value(key) == value({key.setting, std::nullopt}))
      continue;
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
