#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "models/fabric/fault.h"
#include "models/fabric/tier_profile.h"

namespace flitwise {

// The profiles of links that faults have changed.
class ChannelProfiles {
 public:
  // Registers the spans of every lane count that the faults can bring about.
  ChannelProfiles(SystemConfig config, const std::vector<Fault>& faults, SpanTable& spans);

  int lanes(unsigned tier) const { return config_.tiers.at(tier).phy.lanes; }
  double ber(unsigned tier) const { return config_.tiers.at(tier).phy.ber; }
  // The reference stays valid.
  const PortProfile& get(unsigned tier, int lanes, double ber, bool dark);

 private:
  SystemConfig config_;
  SpanTable* spans_;
  std::map<std::tuple<unsigned, int, double, bool>, PortProfile> made_;
};

// Whether any link can go down: by a fault, or by replays with a chance that is not negligible.
bool links_can_fail(const std::vector<PortProfile>& tiers, const std::vector<Fault>& faults);

// Training fails on a channel that loses most of its slots.
inline bool can_train(const PhyProfile& phy) { return !phy.dark && phy.loss_share(1) <= 0.5; }

}  // namespace flitwise
