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

std::unique_ptr<Chip> build(NicDescription description, const ChipContext& context) {
  return std::make_unique<Nic>(std::move(description), context);
}

ViaChoice via_choice(const SystemConfig& config) {
  const TopologyConfig& topology = config.topology;
  ViaChoice via{.node_gpus = static_cast<unsigned>(topology.node_size())};
  if (topology.kind == TopologyKind::kDragonfly)
    via.group_gpus = topology.gpus_per_leaf * topology.leaves_per_group;
  if (topology.kind == TopologyKind::kNdFullMesh)
    via.dimensions.assign(topology.dimensions.begin(), topology.dimensions.end());
  // Among few GPUs, a draw often falls on an end, and would leave UGAL no choice.
  if (config.non_minimal == NonMinimal::kUgal && topology.kind != TopologyKind::kDragonfly) via.draws = 4;
  return via;
}

GpuDescription describe_gpu(ChipDescription chip, GpuId id, const SystemConfig& config,
                            const RoutePlan& plan) {
  GpuDescription gpu{std::move(chip), id, config.gpu, config.transaction, config.packet};
  gpu.reach = config.reach_of(id);
  gpu.memory_nodes = {static_cast<unsigned>(config.topology.gpus), config.endpoint(config.topology.gpus)};
  const bool is_on_routes = config.topology.forwards() || (config.gpus_may_forward() && plan.sets > 1);
  gpu.chip.routing.starts_paths = !is_on_routes;
  if (is_on_routes || (plan.detours.layers != 0 && plan.detours.through_gpus)) {
    gpu.forwarding = config.switches.front().forwarding;
    gpu.chip.routing.forwarding_gpu = id;
  }
  if (config.has_io_die && id < config.topology.gpus) {
    gpu.io_die = config.io_die;
    gpu.io_die->buffer_flits = io_die_buffer_flits(config);
  }
  return gpu;
}

SwitchDescription describe_switch(ChipDescription chip, ChipId id, const SystemConfig& config,
                                  const Topology& topology) {
  SwitchDescription own{std::move(chip), config.switches.at(topology.tier_of(id))};
  Routing& routing = own.chip.routing;
  const std::vector<Topology::Peer>& ports = topology.ports(id);
  const bool is_in_node = !topology.is_in_network(id);
  const TopologyKind kind = config.topology.kind;
  if (is_in_node && (kind == TopologyKind::kMultiPlane || kind == TopologyKind::kNodeTree))
    routing.parallel_links = std::ranges::count(ports, ports.front().chip, &Topology::Peer::chip);
  if (is_in_node && config.reduces_in_every_tier()) own.tree.emplace();
  for (Port port = 0; const Topology::Peer& peer : ports) {
    routing.gpu_at.push_back(topology.is_gpu(peer.chip) ? std::optional<GpuId>(peer.chip) : std::nullopt);
    if (own.tree)
      own.tree->child_at.push_back(topology.side(id, port++).leads_up ? TreePlace::kAbove : peer.chip);
  }
  return own;
}

}  // namespace

int io_die_buffer_flits(const SystemConfig& config) {
  const IoDieConfig& die = config.io_die;
  const double round_trip_bytes = 2 * (die.latency_ns + (1 / config.gpu.clock_ghz)) * die.gbyte_per_s;
  const int longest = config.packet.flits(config.packet.longest_bytes(config.longest_line_bytes()));
  return die.buffer_flits.value_or(
      2 * (longest + static_cast<int>(std::min(1e8, round_trip_bytes / config.packet.flit_bytes))));
}

NodeDescription describe_node(ChipId chip, const SystemConfig& config, const Topology& topology,
                              const std::vector<PortProfile>& tiers, RoutePlan& plan,
                              unsigned most_leg_marks) {
  constexpr int kThresholdPackets = 8;
  const int link_kind = topology.is_in_network(chip) ? config.topology.node_tiers() : 0;
  ChipDescription common{
      .name = topology.name(chip),
      .ports = {},
      .routes = std::move(plan.routes.tables[chip]),
      .routing = {.config = config.routing,
                  .line_bytes = static_cast<unsigned>(config.line_bytes(link_kind)),
                  .layering = plan.rule_at(topology, chip),
                  .non_minimal = config.non_minimal,
                  .via = via_choice(config),
                  .ugal_threshold_flits = static_cast<unsigned>(
                      config.ugal_threshold_flits.value_or(kThresholdPackets * config.longest_flits())),
                  .most_leg_marks = most_leg_marks}};
  for (const Topology::Peer& peer : topology.ports(chip)) common.ports.push_back(&tiers[peer.tier]);
  if (topology.is_gpu(chip)) return describe_gpu(std::move(common), static_cast<GpuId>(chip), config, plan);
  if (topology.is_nic(chip)) return NicDescription{std::move(common), config.nic, config.gpu.clock_ghz};
  return describe_switch(std::move(common), chip, config, topology);
}

std::unique_ptr<Chip> build_node(NodeDescription description, const ChipContext& context) {
  return std::visit([&](auto& each) { return build(std::move(each), context); }, description);
}

}  // namespace flitwise
