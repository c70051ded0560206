#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "models/fabric/route_plan.h"
#include "testbench/config/assignment.h"
#include "testbench/config/system.h"

namespace flitwise {

// The outcome of layers of assignments. A later layer overrides an earlier one, and within a layer a tier's
// key overrides the general one. A bundle that a layer selects lies just below that layer. A setting that has
// no effect keeps its default. The link to a NIC takes no general key.
class Resolution {
 public:
  explicit Resolution(std::span<const Layer> layers, const Policies& policies = {});
  Resolution(const Resolution&) = delete;
  Resolution& operator=(const Resolution&) = delete;

  const SystemConfig& config() const { return config_; }
  SettingValue value(const SettingKey& key) const;
  bool has_effect(const SettingKey& key) const;
  // It is a general key, and each tier to which it applies has a key of its own that overrides it.
  bool is_overridden_by_tiers(const SettingKey& key) const;
  [[noreturn]] void refuse_as_idle(const Assignment& given) const;
  void refuse_unknown_policies() const;
  // Blames the latest of the assignments involved. Leaves the routes in `plan` if it had to plan them.
  void refuse_conflicts(std::optional<RoutePlan>& plan) const;
  std::vector<ResolvedSetting> settings() const;

 private:
  void apply(const Setting& setting);
  void imply_network();
  // The bundles that the layers select, and the reduction unit that they imply.
  void read_selections();
  bool takes_general(const SettingKey& key) const;
  // The kinds of link, or the tiers of switches, on which a key has an effect.
  std::vector<int> reach_of(const SettingKey& key) const;
  struct Winner {
    const Assignment* assignment = nullptr;  // none: the default
    const Assignment* cause = nullptr;       // what its layer says: the same, or the selection of a bundle
    int rank = -1;                           // the higher overrides the lower
  };

  Winner winner(const SettingKey& key) const;

  std::vector<Layer> layers_;
  std::map<const Assignment*, Layer> bundles_;  // by the assignment that selects each
  Layer implied_;                               // lies below all layers
  std::set<const Setting*> of_network_;         // that a network behind NICs has values of its own for
  SystemConfig config_;
};

}  // namespace flitwise
