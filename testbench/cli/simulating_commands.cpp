#include <fmt/format.h>

#include <array>

#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/cli/simulation.h"
#include "testbench/cli/traffic_options.h"
#include "testbench/formats/quantity.h"
#include "testbench/results/text_output.h"
#include "testbench/workload/latency_probe.h"
#include "testbench/workload/traffic_job.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kMostSamples = 10'000'000;

}  // namespace

int measure_latency(const Arguments& arguments) {
  Simulation simulation(arguments);
  const SystemConfig& config = simulation.config();
  TraceRow access;
  access.kind = read_op(arguments, OpKind::kReduceLoad);
  access.bytes = read_bytes(arguments, access.kind, config);
  access.src = read_gpu(arguments, "--src", config);
  const bool for_group = is_for_group(access.kind);
  arguments.refuse_unless(false, for_group ? "--dst" : "--gpus", "--op " + arguments.text("--op"));
  if (for_group && access.bytes % 2 != 0)
    throw InputError("--bytes: an access to a group takes whole elements of 2 bytes");
  access.dst = for_group ? access.src : read_target(arguments, "--dst", config);
  std::optional<Time> start = read_warmup(arguments);
  if (!start && !arguments.has("--background")) start = 0;
  const auto samples = static_cast<std::uint32_t>(read_count(arguments, "--samples", 1, kMostSamples));
  const Groups groups = for_group ? Groups{read_group(arguments, config)} : Groups{};
  const Fabric& fabric = simulation.build({.groups = groups});
  LatencyProbe job(access, samples, groups, start, fabric);
  const Result result = simulation.run(job);
  std::string text = fmt::format(
      "{} B {} from gpu{} to {} on {}\n\n{}", access.bytes, name_of(access.kind), access.src,
      for_group ? fmt::format("{} GPUs", groups.front().size()) : fabric.topology().name(access.dst),
      simulation.system().name, path_text(result));
  if (samples > 1 || result.status != Status::kOk || result.rtl.instances != 0)
    text += "\n" + summary_text(result);
  return simulation.finish(result, text);
}

int run_traffic(const Arguments& arguments) {
  Simulation simulation(arguments);
  const TrafficSpec spec = read_traffic(arguments, simulation.config());
  TrafficJob job(spec, simulation.config(), simulation.build(), simulation.seed(), "traffic");
  const Result result = simulation.run(job);
  const std::string title = fmt::format("{} traffic of {} B {} operations on {}, after a warm-up of {} ns",
                                        arguments.text("--pattern"), spec.bytes, name_of(spec.op),
                                        simulation.system().name, result.throughput.warmup_ns.value_or(0));
  return simulation.finish(result,
                           fmt::format("{}\n\n{}\n{}", title, summary_text(result), stages_text(result)));
}

}  // namespace flitwise
