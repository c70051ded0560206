#pragma once

#include <vector>

#include "models/chip/port_profile.h"
#include "models/fabric/system_config.h"

namespace flitwise {

PortProfile port_profile(const SystemConfig& config, int link_kind, const PortConfig& port, SpanTable& spans);

// One for each kind of link that the topology has.
std::vector<PortProfile> tier_profiles(const SystemConfig& config, SpanTable& spans);

// An upper bound on the round trip of the longest packets over the longest route of an idle fabric.
Time idle_round_trip(const SystemConfig& config, const std::vector<PortProfile>& tiers, unsigned cables);

}  // namespace flitwise
