#include <fmt/format.h>

#include "testbench/cli/commands.h"
#include "testbench/cli/compare_option.h"
#include "testbench/cli/nccl_tests.h"
#include "testbench/cli/options.h"
#include "testbench/cli/simulation.h"
#include "testbench/formats/pair_sizes.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"
#include "testbench/results/text_output.h"
#include "testbench/workload/collective_job.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kFirstSize = 1 << 10;
constexpr std::uint64_t kLastSize = 1 << 20;
constexpr std::uint64_t kUsualStep = 1 << 20;
constexpr std::size_t kMostSizes = 10'000;

std::uint64_t read_size(const Arguments& arguments, std::string_view name) {
  return arguments.read(name, [&](std::string_view text) {
    // nccl-tests reads only the first letter of a unit, so its MB is 2^20 B.
    const std::string lower = lowered(text);
    const bool is_decimal = lower.ends_with("kb") || lower.ends_with("mb") || lower.ends_with("gb");
    if (is_decimal && is_nccl_program(arguments.text("NAME"))) text.remove_suffix(1);
    return parse_size(text);
  });
}

// A factor of 1 stands for a step in bytes.
std::uint64_t read_factor(const Arguments& arguments, Simulation& simulation) {
  const bool has_step = arguments.has("--step-bytes");
  if (has_step && !arguments.has("--step-factor")) return 1;
  const std::uint64_t least = has_step || is_nccl_program(arguments.text("NAME")) ? 1 : 2;
  const std::uint64_t factor = read_count(arguments, "--step-factor", least, 1 << 15);
  if (has_step && factor > 1)
    simulation.add_notes({"--step-bytes has no effect beside a --step-factor above 1, as in nccl-tests"});
  return factor;
}

std::vector<std::uint64_t> read_sizes(const Arguments& arguments, Simulation& simulation) {
  const std::uint64_t memory = simulation.config().gpu.memory_bytes;
  const std::uint64_t factor = read_factor(arguments, simulation);
  const auto size = [&](const char* name, std::uint64_t usual, std::uint64_t least) {
    const std::uint64_t bytes = arguments.has(name) ? read_size(arguments, name) : std::min(usual, memory);
    if (bytes < least || bytes > memory)
      throw InputError(
          fmt::format("{}: {} is outside {} to gpu.memory_bytes, {}", name, bytes, least, memory));
    return bytes;
  };
  const std::uint64_t first =
      size("--min-bytes", std::min(kFirstSize, size("--max-bytes", kLastSize, 1)), factor > 1 ? 1 : 0);
  const std::uint64_t last = size("--max-bytes", std::max(first, kLastSize), 1);
  if (last < first)
    throw InputError(fmt::format("--min-bytes, {}, is more than --max-bytes, {}", first, last));
  const std::uint64_t step = size("--step-bytes", kUsualStep, factor > 1 ? 0 : 1);
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t bytes = first; bytes <= last; bytes = factor > 1 ? bytes * factor : bytes + step) {
    if (sizes.size() == kMostSizes)
      throw InputError(fmt::format("--step-bytes: {} makes more than {} sizes", step, kMostSizes));
    sizes.push_back(bytes);
  }
  return sizes;
}

// Every program of nccl-tests takes a root, though only some use it.
unsigned read_root(const Arguments& arguments, const CollectiveSpec& spec) {
  const std::string root = arguments.text("--root");
  if (!has_root(spec.kind)) {
    arguments.refuse_unless(root == "0" || is_nccl_program(arguments.text("NAME")), "--root",
                            name_of(spec.kind));
    return 0;
  }
  if (root == "all" || root == "-1")
    throw InputError(
        "--root: all roots in turn are not modelled; make a run for each, or vary it in a study");
  return read_count(arguments, "--root", 0,
                    std::ranges::min(spec.groups, {}, &std::vector<GpuId>::size).size() - 1);
}

// The size of an alltoallv is the most that a rank sends or receives.
void read_pairs(const Arguments& arguments, Simulation& simulation, CollectiveSpec& spec) {
  if (!arguments.has("--sizes"))
    throw InputError("alltoallv needs --sizes FILE, with the columns src, dst and bytes");
  for (const char* option : {"--min-bytes", "--max-bytes", "--step-factor", "--step-bytes"})
    arguments.refuse_unless(false, option, name_of(spec.kind));
  const std::size_t ranks = spec.groups.front().size();
  for (const std::vector<GpuId>& group : spec.groups) {
    if (group.size() != ranks)
      throw InputError("--gpus: the groups of an alltoallv share their --sizes, and must be equally large");
  }
  spec.pair_bytes = simulation.read_input(arguments.text("--sizes"), [&](LineReader& input, auto& notes) {
    return read_pair_sizes(input, ranks, spec.checks ? bytes_of(spec.type) : 1,
                           simulation.config().gpu.memory_bytes, notes);
  });
  std::vector<std::uint64_t> totals(2 * ranks);
  for (std::size_t from = 0; from < ranks; ++from) {
    for (std::size_t to = 0; to < ranks; ++to) {
      totals[from] += spec.pair_bytes[from][to];
      totals[ranks + to] += spec.pair_bytes[from][to];
    }
  }
  spec.sizes = {std::ranges::max(totals)};
}

CollectiveSpec read_collective(const Arguments& arguments, Simulation& simulation) {
  if (!arguments.has("NAME")) throw InputError("NAME is required, or --compare LOG; see --help");
  CollectiveSpec spec;
  spec.kind = arguments.read("NAME", parse_collective);
  check_nccl_harness(arguments);
  const bool has_pairs = spec.kind == CollectiveKind::kAlltoallv;
  arguments.refuse_unless(has_pairs, "--sizes", name_of(spec.kind));
  const SystemConfig& config = simulation.config();
  spec.groups = read_groups(arguments, config, read_count(arguments, "--nthreads", 1, config.topology.gpus));
  spec.overrides = read_overrides(arguments);
  spec.kernel = read_kernel_config(arguments, config);
  spec.type = arguments.read("--dtype", parse_element_type);
  spec.root = read_root(arguments, spec);
  simulation.add_notes(read_reduction(arguments, spec));
  if (has_pairs) {
    read_pairs(arguments, simulation, spec);
  } else {
    spec.sizes = read_sizes(arguments, simulation);
  }
  return spec;
}

}  // namespace

int run_collective(const Arguments& arguments) {
  Simulation simulation(arguments);
  if (arguments.has("--compare")) return compare_with_logs(arguments, simulation);
  const CollectiveSpec spec = read_collective(arguments, simulation);
  const CollectivePlan plan({spec}, simulation.config());
  if (std::ranges::count(plan.phases().front().collectives, 0, &Collective::bytes) != 0) {
    simulation.add_notes(
        {fmt::format("as in nccl-tests, a size under {} is rounded to 0, and nothing runs for it",
                     has_blocks(spec.kind) ? "16 B for each rank" : "one element")});
  }
  CollectiveJob job(plan, simulation.build(plan.features()));
  const Result result = simulation.run(job);

  std::vector<TextColumn> columns{{"size_bytes", "Size (B)"},
                                  {"algorithm", "Algorithm"},
                                  {"protocol", "Protocol"},
                                  {"channels", "Channels"},
                                  {"time_us", "Time (us)"},
                                  {"launch_us", "Launch (us)"},
                                  {"algbw_gbyte_per_s", "Algbw (GB/s)"},
                                  {"busbw_gbyte_per_s", "Busbw (GB/s)"},
                                  {"wire_bytes_per_gpu", "On wires (B/GPU)"},
                                  {"wrong", "Wrong"}};
  if (result.skipped.time != 0) columns.push_back({"simulated_share", "Simulated"});
  const bool has_groups = spec.groups.size() > 1;
  if (has_groups) columns.insert(columns.begin() + 1, {"group", "Group"});
  const std::string ranks = has_groups ? fmt::format("{} groups", spec.groups.size())
                                       : fmt::format("{} GPUs", spec.groups.front().size());
  return simulation.finish(
      result, report_text(fmt::format("{} of {} on {} of {}", name_of(spec.kind), arguments.text("--dtype"),
                                      ranks, simulation.system().name),
                          result, columns));
}

}  // namespace flitwise
