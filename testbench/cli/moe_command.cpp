#include <fmt/format.h>

#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/cli/simulation.h"
#include "testbench/formats/expert_load.h"
#include "testbench/formats/quantity.h"
#include "testbench/results/text_output.h"
#include "testbench/workload/moe_job.h"

namespace flitwise {
namespace {

MoeRouting read_routing(const Arguments& arguments, Simulation& simulation, std::size_t ranks,
                        unsigned own_tokens) {
  constexpr unsigned kUsualExperts = 256;
  const bool is_measured = arguments.has("--expert-load");
  MoeRouting routing{.kind = is_measured ? RoutingKind::kMeasured
                                         : read_choice<RoutingKind>(arguments, "--routing", kRoutingNames),
                     .ranks = static_cast<unsigned>(ranks),
                     .tokens = own_tokens,
                     .experts = kUsualExperts};
  const std::string name =
      is_measured ? "a run with --expert-load" : "--routing " + arguments.text("--routing");
  arguments.refuse_unless(!is_measured, "--routing", name);
  arguments.refuse_unless(is_measured, "--layer", name);
  arguments.refuse_unless(routing.kind == RoutingKind::kZipf, "--zipf", name);
  arguments.refuse_unless(routing.kind == RoutingKind::kBursty, "--burst", name);
  routing.zipf_exponent =
      arguments.read("--zipf", [](std::string_view text) { return parse_within(text, 0, 10); });
  routing.burst_tokens = read_count(arguments, "--burst", 1, TokenCall::kMostTokens);
  if (is_measured) {
    const auto layer =
        arguments.has("--layer") ? std::optional(arguments.read("--layer", parse_count)) : std::nullopt;
    routing.measured = simulation.read_input(
        arguments.text("--expert-load"),
        [&](LineReader& input, auto& notes) { return read_expert_load(input, layer, notes); });
    routing.experts = routing.measured.size();
  }
  if (arguments.has("--experts")) routing.experts = read_count(arguments, "--experts", 1, kMaxExperts);
  if (is_measured && routing.experts != routing.measured.size())
    throw InputError(
        fmt::format("--experts is {}, but --expert-load has {}", routing.experts, routing.measured.size()));
  if (routing.experts < routing.ranks)
    throw InputError(fmt::format("{} experts leave some of {} GPUs without one; see --experts and --gpus",
                                 routing.experts, routing.ranks));
  routing.top_k = read_count(arguments, "--top-k", 1, routing.experts);
  arguments.refuse_unless(simulation.config().topology.has_nodes(), "--nodes-per-token",
                          "a system without nodes");
  if (arguments.has("--nodes-per-token"))
    routing.nodes_per_token = read_count(arguments, "--nodes-per-token", 1, routing.top_k);
  const std::uint64_t tokens = std::uint64_t{routing.ranks} * routing.tokens;
  if (tokens * routing.top_k > TokenCall::kMostChoices)
    throw InputError(fmt::format("GPUs x --tokens x --top-k may be at most {}", TokenCall::kMostChoices));
  if (tokens * routing.experts > TokenCall::kMostCandidates)
    throw InputError(
        fmt::format("GPUs x --tokens x --experts may be at most {}", TokenCall::kMostCandidates));
  return routing;
}

}  // namespace

int run_moe(const Arguments& arguments) {
  Simulation simulation(arguments);
  const std::uint64_t element = read_element_bytes(arguments);
  const std::uint64_t hidden = read_count(arguments, "--hidden", 1, 1 << 20);
  const std::vector<GpuId> gpus = read_group(arguments, simulation.config());
  const auto tokens = static_cast<unsigned>(read_count(arguments, "--tokens", 1, TokenCall::kMostTokens));
  MoeSpec spec{.dispatch_bytes = hidden * element,
               .combine_bytes = hidden * std::max<std::uint64_t>(2, element)};
  if (tokens * spec.combine_bytes > simulation.config().gpu.memory_bytes)
    throw InputError("--tokens of that --hidden size are more than gpu.memory_bytes");
  const MoeRouting routing = read_routing(arguments, simulation, gpus.size(), tokens);
  if (arguments.has("--expert-size") != arguments.has("--tflops"))
    throw InputError("--expert-size and --tflops go together");
  if (arguments.has("--tflops")) {
    spec.compute = ExpertCompute{
        .matrix_elements = static_cast<double>(hidden * read_count(arguments, "--expert-size", 1, 1 << 20)),
        .weight_bytes = static_cast<double>(element),
        .experts_per_gpu = static_cast<double>(ceil_div(routing.experts, routing.ranks)),
        .selections_per_gpu = 1.0 * tokens * routing.top_k,
        .tokens_per_gpu = 1.0 * tokens,
        .tflops = read_tflops(arguments),
        .memory_gbyte_per_s = simulation.config().gpu.memory_gbyte_per_s};
  }
  const TokenExchange exchange(gpus, Topology(simulation.config()), routing,
                               read_choice<MoeMethod>(arguments, "--method", kMoeMethodNames),
                               simulation.seed());
  MoeJob job(spec, exchange, simulation.build());
  const Result result = simulation.run(job);

  static constexpr auto kColumns = std::to_array<TextColumn>({{"phase", "Phase"},
                                                              {"time_us", "Time (us)"},
                                                              {"launch_us", "Launch"},
                                                              {"fastest_us", "Fastest"},
                                                              {"p50_us", "p50"},
                                                              {"p95_us", "p95"},
                                                              {"slowest_gpu", "Slowest GPU"},
                                                              {"hottest_gpu", "Hottest GPU"},
                                                              {"hottest_over_mean", "Over mean"},
                                                              {"gbyte_per_s_per_gpu", "GB/s per GPU"}});
  return simulation.finish(result, report_text(fmt::format("MoE with {} tokens on each of {} GPUs of {}",
                                                           tokens, gpus.size(), simulation.system().name),
                                               result, kColumns));
}

}  // namespace flitwise
