#include "testbench/config/assignment.h"

#include <fmt/core.h>

#include "models/base/check.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

// A slip, or else a right name in a wrong section or without its unit.
std::string hint_at_key(std::string_view unknown) {
  const bool is_of_links = unknown.starts_with("tier") || unknown.starts_with("nic.");
  const std::string tier(is_of_links ? unknown.substr(0, unknown.find('.') + 1) : "");
  std::vector<std::string> names;
  for (const SettingKey& key : all_keys()) {
    const bool is_of_tier = !tier.empty() && key.name().starts_with(tier);
    if (key.tier ? is_of_tier : tier.empty() || !key.setting->field.per_tier()) names.push_back(key.name());
  }
  // The section that both share is no sign that two names are alike.
  std::vector<std::string_view> guesses = slips_of(unknown, {names.begin(), names.end()});
  std::erase_if(guesses, [&](std::string_view name) {
    return slips_of(last_part(unknown), {last_part(name)}).empty();
  });
  if (!guesses.empty()) return hint_at(guesses);
  const std::string stem = lowered(last_part(unknown));
  std::vector<std::string_view> longer;
  for (const std::string& name : names) {
    if (last_part(name) == stem) guesses.emplace_back(name);
    if (last_part(name).starts_with(stem + "_")) longer.emplace_back(name);
  }
  return hint_at(guesses.empty() ? longer : guesses);
}

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::string SettingKey::name() const {
  if (tier == kNic) return fmt::format("nic.{}", setting->key);
  return tier ? fmt::format("tier{}.{}", *tier + 1, setting->key) : std::string(setting->key);
}

std::vector<SettingKey> all_keys() {
  std::vector<SettingKey> keys;
  for (const Setting& setting : all_settings()) {
    keys.push_back({&setting, std::nullopt});
    for (int tier = 0; setting.field.per_tier() && tier < kMaxTiers; ++tier) keys.push_back({&setting, tier});
    if (setting.field.scope() == Field::Scope::kLinks) keys.push_back({&setting, SettingKey::kNic});
  }
  return keys;
}

const std::map<std::string, SettingKey, std::less<>>& keys_by_name() {
  static const auto keys = [] {
    std::map<std::string, SettingKey, std::less<>> named;
    for (const SettingKey& key : all_keys()) named.emplace(key.name(), key);
    return named;
  }();
  return keys;
}

SettingKey find_key(std::string_view name, const std::string& where) {
  if (const auto found = keys_by_name().find(name); found != keys_by_name().end()) return found->second;
  const std::string hint = hint_at_key(name);
  throw InputError(fmt::format("{}: unknown setting {}{}", where, in_quotes(name),
                               hint.empty() ? "; flitwise settings lists them all" : hint));
}

Assignment parse_assignment(std::string_view key, std::string_view text, const std::string& where) {
  const SettingKey found = find_key(key, where);
  try {
    return {found, found.setting->domain.parse(text), where, "user", where};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}: {}", where, key, error.what()));
  }
}

Layer parse_overrides(const std::vector<std::string>& overrides) {
  Layer layer;
  for (const std::string_view text : overrides) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(fmt::format("--set: {} is not KEY=VALUE, such as link.cable_m=3", in_quotes(text)));
    }
    Assignment given = parse_assignment(trimmed(text.substr(0, equals)),
                                        unquoted(trimmed(text.substr(equals + 1))), "--set");
    std::erase_if(layer, [&](const Assignment& earlier) { return earlier.key == given.key; });
    layer.push_back(std::move(given));
  }
  return layer;
}

}  // namespace flitwise
