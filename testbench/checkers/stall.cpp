#include "testbench/checkers/stall.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "models/fabric/channel_graph.h"

namespace flitwise {
namespace {

constexpr Time kLeastLimit = 100 * kMicrosecond;
constexpr int kMargin = 20;
constexpr std::size_t kMostLines = 20;

void append_some(std::vector<std::string>& report, std::vector<std::string> lines, const char* things) {
  if (lines.size() > kMostLines) {
    const std::size_t more = lines.size() - kMostLines;
    lines.resize(kMostLines);
    lines.push_back(fmt::format("and {} more {}", more, things));
  }
  report.insert(report.end(), lines.begin(), lines.end());
}

std::vector<std::string> port_waits(Fabric& fabric) {
  const Topology& topology = fabric.topology();
  std::vector<std::string> lines;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    for (const LinkLayer::Wait& wait : fabric.link_of(chip).waits()) {
      const Topology::Peer& peer = topology.ports(chip)[wait.port];
      const std::string what =
          wait.cause == LinkLayer::Wait::Cause::kAck
              ? fmt::format("to acknowledge {} frames", wait.count)
              : fmt::format("to return credits, or to resume, on virtual channel {}, with {} flits queued",
                            wait.vc, wait.count);
      lines.push_back(fmt::format("{}.{} waits for {}.{} {}", topology.name(chip), wait.port,
                                  topology.name(peer.chip), peer.port, what));
    }
  }
  return lines;
}

// A cycle of the channel dependency graph in which every channel is out of credits.
std::vector<std::string> cyclic_waits(Fabric& fabric) {
  const Topology& topology = fabric.topology();
  std::set<std::tuple<ChipId, Port, unsigned>> blocked;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    for (const LinkLayer::Wait& wait : fabric.link_of(chip).waits()) {
      if (wait.cause == LinkLayer::Wait::Cause::kCredits) blocked.emplace(chip, wait.port, wait.vc);
    }
  }
  if (blocked.empty()) return {};
  const RoutePlan& plan = fabric.plan();
  const ChannelGraph graph(topology, shortest_routes(topology).tables, plan.layers);
  const unsigned width = plan.vcs / plan.all_layers();
  for (unsigned each = 0; each < plan.sets * width; ++each) {
    const unsigned first = (each / width * plan.layers * width) + (each % width);
    const auto cycle = graph.find_cycle([&](const ChannelGraph::Channel& channel) {
      return blocked.contains({channel.chip, channel.port, first + (channel.layer * width)});
    });
    if (!cycle.empty())
      return {"deadlock: these ports wait for each other in a cycle: " + graph.describe(cycle, first, width)};
  }
  return {};
}

}  // namespace

Time stall_limit(const SystemConfig& config, const Fabric& fabric, bool has_background) {
  if (config.stall_ns) return from_ns(*config.stall_ns);
  double replay_ns = 0;
  double relink_ns = 0;  // for a link to give up and to train again
  for (const PortProfile& tier : fabric.tiers()) {
    const LinkProfile& link = tier.link;
    replay_ns = std::max(replay_ns, to_ns(link.replay_timeout));
    relink_ns = std::max(relink_ns,
                         ((link.max_replays + 2.0) * to_ns(std::max(link.replay_timeout, link.round_trip))) +
                             to_ns(link.training));
  }
  const GpuConfig& gpu = config.gpu;
  const RoutePlan& plan = fabric.plan();
  const double slowest_gbyte_per_s =
      std::min({gpu.compute_gbyte_per_s, gpu.copy_gbyte_per_s, gpu.write_gbyte_per_s, gpu.memory_gbyte_per_s,
                config.endpoint(config.topology.endpoints() - 1).memory_gbyte_per_s});
  const unsigned cables = std::max(fabric.diameter(), plan.detours.layers != 0 ? plan.detours.cables : 0);
  const double round_trip_ns = to_ns(idle_round_trip(config, fabric.tiers(), cables)) +
                               (2 * cables * replay_ns) + (2 * gpu.on_die_ns) +
                               (std::max(gpu.line_bytes(), gpu.engine_turn_bytes) / slowest_gbyte_per_s);
  double limit_ns = kMargin * round_trip_ns;
  // All the requests that the background can have outstanding may be ahead at one target.
  if (has_background)
    limit_ns += 1.0 * config.topology.gpus * config.transaction.tags / config.transaction.target_requests *
                ((2 * gpu.on_die_ns) + gpu.memory_latency_ns);
  if (fabric.links_can_fail()) {
    const int tries =
        config.transaction.recovery == Recovery::kRetry ? config.transaction.max_retries + 1 : 1;
    limit_ns += tries * (relink_ns + config.fault.detection_ns +
                         (2 * (config.fault.notification_ns + to_ns(fabric.request_timeout()))));
  }
  return std::max(kLeastLimit, from_ns(std::min(limit_ns, to_ns(kLastTime))));
}

std::vector<std::string> stall_report(const Job& job, Fabric& fabric) {
  std::vector<std::string> report = cyclic_waits(fabric);
  append_some(report, job.waits(fabric), "GPUs");
  append_some(report, port_waits(fabric), "ports");
  return report;
}

}  // namespace flitwise
