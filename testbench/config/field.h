#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>
#include <type_traits>

#include "models/fabric/system_config.h"
#include "testbench/config/domain.h"

namespace flitwise {

// Reads and writes one member of a SystemConfig, or of one of its parts. `tier` is a kind of link, from 0,
// and matters only to the members of a PortConfig or a SwitchConfig.
class Field {
 public:
  enum class Scope : std::uint8_t { kFabric, kLinks, kSwitches };

  template <class Part, class T>
  Field(T Part::* member)  // NOLINT(google-explicit-constructor): keeps the table of settings readable
      : scope_(std::is_same_v<Part, PhyConfig> || std::is_same_v<Part, LinkConfig> ? Scope::kLinks
               : std::is_same_v<Part, SwitchConfig>                                ? Scope::kSwitches
                                                                                   : Scope::kFabric),
        get_([member](const SystemConfig& config, int tier) {
          return load(std::get<const Part&>(parts(config, tier)).*member);
        }),
        set_([member](SystemConfig& config, int tier, const SettingValue& value) {
          store(std::get<Part&>(parts(config, tier)).*member, value);
        }) {}

  // For a setting of each tier that only the loader reads. It has no member, so a SystemConfig always shows
  // `initial`.
  template <class T>
  static Field of_loader(T initial) {
    return Field([initial](const SystemConfig&, int) { return SettingValue(initial); });
  }

  bool has_member() const { return has_member_; }
  Scope scope() const { return scope_; }
  bool per_tier() const { return scope_ != Scope::kFabric; }
  SettingValue get(const SystemConfig& config, int tier) const { return get_(config, tier); }
  void set(SystemConfig& config, int tier, const SettingValue& value) const { set_(config, tier, value); }

 private:
  using Getter = std::function<SettingValue(const SystemConfig&, int)>;

  explicit Field(Getter get)
      : has_member_(false),
        scope_(Scope::kLinks),
        get_(std::move(get)),
        set_([](SystemConfig&, int, const SettingValue&) {}) {}

  template <class Config>
  static auto parts(Config& config, int tier) {
    return std::tie(config, config.topology, config.tiers.at(tier).phy, config.tiers.at(tier).link,
                    config.packet, config.routing, config.transaction, config.cells, config.fault,
                    config.switches.at(std::min(tier, kMaxTiers - 1)), config.gpu, config.kernel,
                    config.topology.network, config.nic, config.io_die, config.memory_node);
  }

  // The alternative of SettingValue that holds a T.
  template <class T>
  using Held = std::conditional_t<(std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>,
                                  std::int64_t, T>;

  template <class T>
  static SettingValue load(const T& member) {
    return static_cast<Held<T>>(member);
  }
  template <class T>
  static SettingValue load(const std::optional<T>& member) {
    return member ? load(*member) : Auto{};
  }

  template <class T>
  static void store(T& member, const SettingValue& value) {
    member = static_cast<T>(std::get<Held<T>>(value));
  }
  template <class T>
  static void store(std::optional<T>& member, const SettingValue& value) {
    member.reset();
    if (!std::holds_alternative<Auto>(value)) store(member.emplace(), value);
  }

  bool has_member_ = true;
  Scope scope_;
  Getter get_;
  std::function<void(SystemConfig&, int, const SettingValue&)> set_;
};

}  // namespace flitwise
