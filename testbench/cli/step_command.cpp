#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <numeric>
#include <set>

#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/cli/simulation.h"
#include "testbench/formats/text.h"
#include "testbench/results/text_output.h"
#include "testbench/workload/step_job.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kMostStepTokens = 1 << 30;
constexpr std::uint64_t kMostLayerPasses = 1 << 18;
constexpr std::uint64_t kUsualSequence = 4096;

ModelShape read_model(const Arguments& arguments, Simulation& simulation) {
  std::filesystem::path path = arguments.text("MODEL");
  if (std::optional<ModelShape> model = built_in_model(path.string())) return std::move(*model);
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) path /= "config.json";
  if (path != "-" && !std::filesystem::exists(path, ignored))
    throw InputError(fmt::format("{}: no such file; MODEL is a config.json, or one of {}", path.string(),
                                 fmt::join(built_in_model_names(), ", ")));
  return simulation.read_input(path.string(), read_model_config);
}

void read_parallelism(const Arguments& arguments, const SystemConfig& config, StepSpec& spec) {
  const ModelShape& model = spec.model;
  spec.tp = read_count(arguments, "--tp", 1, kMaxGpus);
  spec.ep = read_count(arguments, "--ep", 1, kMaxGpus);
  spec.pp = read_count(arguments, "--pp", 1, model.layers.size());
  if (model.heads % spec.tp != 0)
    throw InputError(fmt::format("--tp: {} does not divide the model's {} heads", spec.tp, model.heads));
  const bool has_experts = std::ranges::any_of(model.layers, &ModelShape::Layer::has_experts);
  if (spec.ep > 1 && (!has_experts || spec.ep > model.experts))
    throw InputError(fmt::format("--ep: the model has {} experts",
                                 has_experts ? fmt::format("only {}", model.experts) : "no"));
  spec.dp = arguments.has("--dp") ? read_count(arguments, "--dp", 1, kMaxGpus)
                                  : std::lcm(spec.tp, spec.ep) / spec.tp;
  if (spec.stage_gpus() % spec.ep != 0)
    throw InputError(fmt::format("--ep: {} does not divide the {} GPUs of a stage, --tp x --dp", spec.ep,
                                 spec.stage_gpus()));
  if (const std::uint64_t gpus = std::uint64_t{spec.stage_gpus()} * spec.pp;
      std::cmp_greater(gpus, config.topology.gpus)) {
    throw InputError(
        fmt::format("--tp {} x --dp {} x --pp {} needs {} GPUs, and the system has {}; see topology.gpus",
                    spec.tp, spec.dp, spec.pp, gpus, config.topology.gpus));
  }
  arguments.refuse_unless(spec.ep > 1, "--method", "a step without --ep");
  if (arguments.has("--method")) spec.method = read_choice<MoeMethod>(arguments, "--method", kMoeMethodNames);
}

void read_batch(const Arguments& arguments, StepSpec& spec) {
  spec.tokens = read_count(arguments, "--tokens", 1, kMostStepTokens);
  const std::uint64_t most = std::min(spec.tokens, kMostLayerPasses / spec.model.layers.size());
  spec.overlaps = !arguments.has("--no-overlap");
  // Each micro-batch reads the weights again, which is most of a dense model's decoding.
  const std::uint64_t together = spec.overlaps && (spec.phase != StepPhase::kDecode || spec.ep > 1) ? 2 : 1;
  spec.micro_batches = arguments.has("--micro-batches") ? read_count(arguments, "--micro-batches", 1, most)
                                                        : std::min<std::uint64_t>(most, together * spec.pp);
  spec.sequence = spec.phase == StepPhase::kDecode ? kUsualSequence : std::min(kUsualSequence, spec.tokens);
  if (arguments.has("--sequence")) spec.sequence = read_count(arguments, "--sequence", 1, kMostStepTokens);
  const std::uint64_t own = ceil_div<std::uint64_t>(spec.micro_tokens(), spec.tp);
  const TokenCall exchange{.tokens = static_cast<unsigned>(own),
                           .top_k = static_cast<unsigned>(spec.model.top_k),
                           .experts = static_cast<unsigned>(spec.model.experts)};
  if (spec.ep > 1 && (own > TokenCall::kMostTokens || !exchange.is_tractable(spec.ep)))
    throw InputError(fmt::format(
        "a dispatch of {} tokens from each GPU is past the limits of flitwise moe; raise --micro-batches",
        own));
}

StepSpec read_step(const Arguments& arguments, Simulation& simulation) {
  for (const char* option : {"--phase", "--tokens", "--tflops"}) {
    if (!arguments.has(option)) throw InputError(fmt::format("{} is required; see --help", option));
  }
  if (arguments.has("--fault"))
    throw InputError(
        "--fault: a step simulates only one group of each kind; write its --trace, and run that with the "
        "fault");
  StepSpec spec{.model = read_model(arguments, simulation),
                .phase = read_choice<StepPhase>(arguments, "--phase", kStepPhaseNames),
                .tflops = read_tflops(arguments),
                .memory_gbyte_per_s = simulation.config().gpu.memory_gbyte_per_s};
  if (arguments.has("--dtype"))
    spec.model.weight_bits =
        lowered(arguments.text("--dtype")) == "fp4" ? 4 : 8 * read_element_bytes(arguments);
  read_parallelism(arguments, simulation.config(), spec);
  read_batch(arguments, spec);
  return spec;
}

std::vector<std::string> step_notes(const StepPlan& plan, const StepSamples& samples,
                                    const SystemConfig& config, const Topology& topology) {
  constexpr double kNotableGain = 0.2;
  std::vector<std::string> notes{
      fmt::format("compute is not simulated: it is a roofline at {:g} TFLOPS and {:g} GB/s of memory. Each "
                  "distinct communication is "
                  "simulated once, on one group that has the fabric to itself",
                  plan.spec().tflops, plan.spec().memory_gbyte_per_s)};
  std::set<std::string_view> extrapolated;
  for (std::size_t index = 0; const StepCall& call : plan.calls()) {
    if (samples.extrapolates(index++)) extrapolated.insert(call.name());
  }
  if (!extrapolated.empty()) {
    notes.push_back(
        fmt::format("the times of long calls ({}) are extrapolated along a line through two shorter ones; "
                    "--exact simulates them",
                    fmt::join(extrapolated, ", ")));
  }
  if (const double bytes = plan.weight_bytes() + plan.cache_bytes();
      bytes > static_cast<double>(config.gpu.memory_bytes)) {
    notes.push_back(fmt::format("a GPU's weights{} alone, {:.0f} GB, are more than gpu.memory_bytes",
                                plan.cache_bytes() > 0 ? " and KV cache" : "", bytes / 1e9));
  }
  StepSpec fewest = plan.spec();
  fewest.micro_batches = std::min(fewest.micro_batches, fewest.pp);
  if (const double gain = plan.compute_ns() / StepPlan(fewest, topology).compute_ns() - 1;
      gain > kNotableGain) {
    notes.push_back(
        fmt::format("each micro-batch reads the weights again, which adds {:.0f}% to compute; "
                    "--micro-batches {} may be faster",
                    100 * gain, fewest.micro_batches));
  }
  return notes;
}

std::string step_text(const StepSpec& spec, const Result& result) {
  static constexpr auto kParts = std::to_array<TextColumn>({{"kind", "A GPU's time"},
                                                            {"time_us", "Running (us)"},
                                                            {"exposed_us", "Exposed (us)"},
                                                            {"bytes_per_gpu", "Sent (B)"}});
  static constexpr auto kCalls = std::to_array<TextColumn>({{"kind", "Kind"},
                                                            {"op", "Call"},
                                                            {"size_bytes", "Size (B)"},
                                                            {"ranks", "Ranks"},
                                                            {"nodes", "Nodes"},
                                                            {"count", "Count"},
                                                            {"time_us", "Each (us)"},
                                                            {"basis", "From a"},
                                                            {"simulated_share", "Simulated"}});
  const Row& step = result.objects.at("step");
  if (step.empty()) return summary_text(result);
  const auto figure = [&](std::string_view name) {
    return std::get<double>(std::ranges::find(step, name, &Row::value_type::first)->second);
  };
  std::string text = fmt::format(
      "{} GPUs (tp {}, dp {}, pp {}; ep {}), micro-batches of {} x {} tokens, sequences of {}\n"
      "The step takes {:.1f} us: {:.1f} tokens a second for each GPU, with {:.1f}% exposed "
      "communication.\n\n{}",
      spec.gpus(), spec.tp, spec.dp, spec.pp, spec.ep, spec.micro_batches, spec.micro_tokens(), spec.sequence,
      figure("time_us"), figure("tokens_per_s_per_gpu"), 100 * figure("exposed_share"),
      table_text(result.tables.at("rows"), kParts));
  if (result.tables.at("calls").empty()) return text;
  return fmt::format("{}\n{}\nOf the calls that were simulated, one after the other:\n{}", text,
                     table_text(result.tables.at("calls"), kCalls), summary_text(result));
}

}  // namespace

int run_step(const Arguments& arguments) {
  Simulation simulation(arguments);
  const Topology topology(simulation.config());
  const StepPlan plan(read_step(arguments, simulation), topology);
  StepTimeline timeline(plan);
  if (arguments.has("--trace") && timeline.trace_tasks() > Schedule::kMostTasks)
    throw InputError(fmt::format("--trace: it would have {} tasks, and flitwise run takes at most {}",
                                 timeline.trace_tasks(), Schedule::kMostTasks));
  arguments.refuse_unless(!plan.calls().empty(), "--trace", "a step without communication");
  // Refuses a step that is too long by its computations alone.
  StepTimeline(timeline).run(std::vector<Time>(plan.calls().size()));
  const StepSamples samples(plan, simulation.config(), topology,
                            {simulation.seed(), arguments.has("--exact")});
  simulation.add_notes(step_notes(plan, samples, simulation.config(), topology));

  StepJob job(plan, samples, timeline, simulation.build(samples.features()));
  const Result result = simulation.run(job);
  const int status = simulation.finish(
      result,
      fmt::format("{} of {} on {}\n\n{}", kStepPhaseNames.at(static_cast<std::size_t>(plan.spec().phase)),
                  arguments.text("MODEL"), simulation.system().name, step_text(plan.spec(), result)));
  if (!result.objects.at("step").empty())
    simulation.outputs().write("--trace", [&](std::ostream& out) { timeline.write_trace(out); });
  return status;
}

}  // namespace flitwise
