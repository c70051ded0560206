#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "models/fabric/route_plan.h"
#include "models/gpu/gpu.h"
#include "models/nic/nic.h"
#include "models/switch/switch.h"

namespace flitwise {

using NodeDescription = std::variant<GpuDescription, SwitchDescription, NicDescription>;

// Of one chip of the topology. It takes that chip's route table out of the plan, and refers to the tiers'
// profiles.
NodeDescription describe_node(ChipId chip, const SystemConfig& config, const Topology& topology,
                              const std::vector<PortProfile>& tiers, RoutePlan& plan,
                              unsigned most_leg_marks);

// With `auto` worked out.
int io_die_buffer_flits(const SystemConfig& config);

std::unique_ptr<Chip> build_node(NodeDescription description, const ChipContext& context);

}  // namespace flitwise
