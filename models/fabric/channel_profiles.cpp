#include "models/fabric/channel_profiles.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace flitwise {

ChannelProfiles::ChannelProfiles(SystemConfig config, const std::vector<Fault>& faults, SpanTable& spans)
    : config_(std::move(config)), spans_(&spans) {
  const auto lane_faults = std::count_if(
      faults.begin(), faults.end(), [](const Fault& fault) { return fault.kind == Fault::Kind::kLaneDown; });
  for (int tier = 0; tier < config_.topology.link_kinds(); ++tier) {
    for (int lost = 1; lost <= lane_faults && lost < lanes(tier); ++lost)
      get(tier, lanes(tier) - lost, ber(tier), false);
  }
}

const PortProfile& ChannelProfiles::get(unsigned tier, int lanes, double ber, bool dark) {
  const auto key = std::tuple(tier, lanes, ber, dark);
  if (const auto known = made_.find(key); known != made_.end()) return known->second;
  PortConfig changed = config_.port_of(static_cast<int>(tier));
  changed.phy.lanes = lanes;
  changed.phy.ber = ber;
  PortProfile& profile =
      made_.emplace(key, port_profile(config_, static_cast<int>(tier), changed, *spans_)).first->second;
  profile.phy.dark = dark;
  // The loss of the signal is detected directly.
  if (dark) profile.link.max_replays = UINT32_MAX;
  return profile;
}

bool links_can_fail(const std::vector<PortProfile>& tiers, const std::vector<Fault>& faults) {
  constexpr double kNegligible = 1e-20;  // for one frame
  return !faults.empty() || std::any_of(tiers.begin(), tiers.end(), [](const PortProfile& tier) {
    const LinkProfile& link = tier.link;
    const double try_fails = tier.phy.loss_share(link.longest_slots) + tier.phy.loss_share(1);
    // A timer that is too short uses up replays by itself.
    const double tries =
        link.max_replays + 1.0 - std::floor(to_ns(link.round_trip) / to_ns(link.replay_timeout));
    return tries < 1 || std::pow(try_fails, tries) > kNegligible;
  });
}

}  // namespace flitwise
