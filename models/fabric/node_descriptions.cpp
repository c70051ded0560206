#include "models/fabric/node_descriptions.h"

#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

namespace flitwise {

namespace {

std::unique_ptr<Chip> build(GpuDescription description, const ChipContext& context) {
  return std::make_unique<Gpu>(std::move(description), context);
}

std::unique_ptr<Chip> build(SwitchDescription description, const ChipContext& context) {
  return std::make_unique<Switch>(std::move(description), context);
}

}  // namespace

NodeDescription describe_node(ChipId chip, const SystemConfig& config, const Topology& topology,
                              const std::vector<PortProfile>& tiers, RoutePlan& plan) {
  ChipDescription common{.name = topology.name(chip),
                         .ports = {},
                         .routes = std::move(plan.routes.tables[chip]),
                         .routing = {.config = config.routing,
                                     .line_bytes = static_cast<unsigned>(config.gpu.line_bytes()),
                                     .layering = plan.rule_at(topology, chip)}};
  for (const Topology::Peer& peer : topology.ports(chip)) common.ports.push_back(&tiers[peer.tier]);
  if (topology.is_gpu(chip)) {
    common.routing.starts_paths = !topology.gpus_forward();
    return GpuDescription{std::move(common),
                          static_cast<GpuId>(chip),
                          config.gpu,
                          config.transaction,
                          config.packet,
                          topology.gpus_forward() ? std::optional(config.switches.forwarding) : std::nullopt};
  }
  if (config.topology.kind == TopologyKind::kMultiPlane)
    common.routing.parallel_links = common.ports.size() / topology.gpus();
  for (const Topology::Peer& peer : topology.ports(chip))
    common.routing.gpu_at.push_back(topology.is_gpu(peer.chip) ? std::optional<GpuId>(peer.chip)
                                                               : std::nullopt);
  return SwitchDescription{std::move(common), config.switches};
}

std::unique_ptr<Chip> build_node(NodeDescription description, const ChipContext& context) {
  return std::visit([&](auto& each) { return build(std::move(each), context); }, description);
}

}  // namespace flitwise
