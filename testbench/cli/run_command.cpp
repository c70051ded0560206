// flitwise run: a native trace, or a workload in another tool's format.
#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/cli/simulation.h"
#include "testbench/formats/chakra_file.h"
#include "testbench/formats/gpu_list.h"
#include "testbench/formats/kineto_file.h"
#include "testbench/formats/native_reader.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/schedule_readers.h"
#include "testbench/formats/text.h"
#include "testbench/results/text_output.h"
#include "testbench/workload/schedule_job.h"
#include "testbench/workload/trace_job.h"

namespace flitwise {
namespace {

struct TraceFormat {
  std::string_view name;
  std::string_view extension;
  std::string_view looks;  // for a user whose file is in none of them
  Schedule (*read)(const std::string&, const ScheduleOptions&);
  std::vector<std::string_view> options;  // that not all formats take
};

std::vector<TraceFormat> trace_formats() {
  return {{"native",
           ".csv",
           "a UTF-8 table whose header names src and op",
           nullptr,
           {"--algorithm", "--protocol"}},
          {"kineto",
           ".json",
           "a .json of PyTorch's profiler, or a folder of them",
           read_kineto,
           {"--replicate", "--algorithm", "--protocol"}},
          {"chakra",
           ".et",
           "PREFIX.RANK.et",
           read_chakra,
           {"--groups", "--replicate", "--algorithm", "--protocol", "--tflops"}},
          {"msccl", ".xml", ".xml", read_msccl, {"--bytes"}},
          {"goal", ".goal", ".goal", read_goal, {}},
          {"htsim", ".cm", ".cm", read_htsim, {"--start-unit"}}};
}

// A prefix of files is a Chakra trace, and so is a folder, unless it has only JSON.
std::string format_by_name(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    return find_chakra_files(path).empty() && !find_kineto_files(path).empty() ? "kineto" : "chakra";
  for (const TraceFormat& format : trace_formats()) {
    if (plain_name(path).ends_with(format.extension)) return std::string(format.name);
  }
  return path != "-" && !std::filesystem::exists(path, ignored) && !find_chakra_files(path).empty()
             ? "chakra"
             : "native";
}

// What is wrong with the file as a table matters only if its name or --format says that it is one.
[[noreturn]] void refuse_format(const Arguments& arguments, const TraceFormat& tried,
                                std::string_view problem) {
  const std::string path = arguments.text("TRACE");
  const bool is_meant = tried.read != nullptr || arguments.has("--format") ||
                        plain_name(path).ends_with(".csv") || plain_name(path).ends_with(".tsv");
  std::vector<std::string> known;
  for (const TraceFormat& format : trace_formats())
    known.push_back(fmt::format("{} ({})", format.name, format.looks));
  throw InputError(fmt::format(
      "{}. The formats are: {}; --format chooses one whatever the name",
      is_meant ? std::string(problem)
               : fmt::format("{}: is in no format that is read", path == "-" ? "standard input" : path),
      fmt::join(known, ", ")));
}

TraceFormat read_format(const Arguments& arguments) {
  const std::vector<TraceFormat> formats = trace_formats();
  std::vector<std::string_view> names;
  for (const TraceFormat& format : formats) names.push_back(format.name);
  const TraceFormat& chosen = formats[arguments.read("--format", [&](std::string_view text) {
    return parse_choice(arguments.has("--format") ? lowered(text) : format_by_name(arguments.text("TRACE")),
                        names);
  })];
  const std::string what = fmt::format("the format {}", chosen.name);
  for (const TraceFormat& format : formats) {
    for (const std::string_view option : format.options)
      arguments.refuse_unless(std::ranges::count(chosen.options, option) != 0, option, what);
  }
  arguments.refuse_unless(chosen.read != nullptr, "--placement", what);
  return chosen;
}

Time parse_start_unit(std::string_view text) {
  static constexpr std::array<std::string_view, 3> kNames{"ps", "ns", "us"};
  return std::array{kNanosecond / 1000, kNanosecond, kMicrosecond}.at(parse_choice(text, kNames));
}

ScheduleOptions read_schedule_options(const Arguments& arguments, const SystemConfig& config) {
  ScheduleOptions options{.gpus = static_cast<unsigned>(config.topology.gpus),
                          .memory_bytes = config.gpu.memory_bytes,
                          .groups_path = arguments.text("--groups"),
                          .memory_gbyte_per_s = config.gpu.memory_gbyte_per_s};
  if (arguments.has("--tflops")) options.tflops = read_tflops(arguments);
  if (arguments.has("--start-unit")) options.start_unit = arguments.read("--start-unit", parse_start_unit);
  if (arguments.has("--bytes")) options.buffer_bytes = read_bytes(arguments, OpKind::kPut, config);
  if (arguments.has("--replicate"))
    options.copies = read_count(arguments, "--replicate", 2, config.topology.gpus);
  arguments.refuse_unless(options.copies == 0, "--groups",
                          "a run with --replicate, whose copies are one group");
  return options;
}

std::vector<GpuId> read_placement(const Arguments& arguments, std::size_t ranks, const SystemConfig& config) {
  std::vector<GpuId> gpus(ranks);
  std::iota(gpus.begin(), gpus.end(), 0);
  if (arguments.has("--placement"))
    gpus = arguments.read("--placement",
                          [&](std::string_view text) { return parse_gpu_list(text, config.topology.gpus); });
  if (gpus.size() != ranks)
    throw InputError(
        fmt::format("--placement lists {} GPUs, and the workload has {} ranks", gpus.size(), ranks));
  return gpus;
}

// The terminal gets the ranks that end last.
std::string ranks_text(std::vector<Row> rows) {
  constexpr std::size_t kMostShown = 16;
  static constexpr auto kColumns =
      std::to_array<TextColumn>({{"rank", "Rank"},
                                 {"gpu", "GPU"},
                                 {"time_ns", "Ends (ns)"},
                                 {"compute_ns", "Compute (ns)"},
                                 {"communication_ns", "Communication (ns)"},
                                 {"exposed_communication_ns", "Not hidden (ns)"}});
  if (rows.size() <= kMostShown) return table_text(rows, kColumns);
  const std::size_t all = rows.size();
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
    return std::ranges::find(row, "time_ns", &Row::value_type::first)->second;
  });
  rows.resize(kMostShown);
  return fmt::format("{}These {} of {} ranks end last; --json has all.\n", table_text(rows, kColumns),
                     kMostShown, all);
}

// Empty unless the trace has recorded times.
std::string recorded_text(const Result& result) {
  constexpr std::size_t kMostShown = 32;
  static constexpr auto kColumns =
      std::to_array<TextColumn>({{"collective", "Collective"},
                                 {"size_bytes", "Size (B)"},
                                 {"ranks", "Ranks"},
                                 {"time_us", "Time (us)"},
                                 {"recorded_us", "Recorded"},
                                 {"longest_recorded_us", "On the longest rank"}});
  const auto found = result.tables.find("rows");
  if (found == result.tables.end()) return "";
  const std::vector<Row>& rows = found->second;
  if (rows.size() <= kMostShown) return table_text(rows, kColumns) + "\n";
  return fmt::format("{}These are the first {} of {} collectives; --json has all.\n\n",
                     table_text({rows.begin(), rows.begin() + kMostShown}, kColumns), kMostShown,
                     rows.size());
}

int run_schedule(const Arguments& arguments, Schedule schedule, Simulation& simulation) {
  const SystemConfig& config = simulation.config();
  const Overrides overrides = read_overrides(arguments);
  for (const char* option : {"--algorithm", "--protocol", "--groups"})
    arguments.refuse_unless(!schedule.collectives.empty(), option, "a trace without collectives");
  arguments.refuse_unless(schedule.uses_tflops, "--tflops",
                          "a trace with no node that has num_ops and no duration");
  for (const auto& [path, hash] : schedule.inputs) simulation.add_input(path, hash);
  std::vector<GpuId> gpus = read_placement(arguments, schedule.ranks.size(), config);
  const SchedulePlan plan(std::move(schedule), std::move(gpus), overrides, config, simulation.seed());

  ScheduleJob job(plan, simulation.build(plan.features()));
  const Result result = simulation.run(job);
  const int status = simulation.finish(
      result, fmt::format("{} on {}\n\n{}{}\n{}\n{}", plan.schedule().name, simulation.system().name,
                          recorded_text(result), ranks_text(result.tables.at("ranks")), summary_text(result),
                          stages_text(result)));
  simulation.outputs().write("--ops", [&](std::ostream& out) { job.write_ops(out); });
  return status;
}

int run_native(const Arguments& arguments, Simulation& simulation) {
  const SystemConfig& config = simulation.config();
  std::variant<Trace, Schedule> read = read_trace(
      arguments.text("TRACE"),
      {config.topology.gpus, config.gpu.memory_bytes, config.routing.classes, config.topology.memory_nodes});
  if (auto* const step = std::get_if<Schedule>(&read))
    return run_schedule(arguments, std::move(*step), simulation);
  for (const char* option : {"--algorithm", "--protocol"})
    arguments.refuse_unless(false, option, "a trace without collectives");
  const Trace& trace = std::get<Trace>(read);
  simulation.add_input(trace.name, trace.sha256);
  simulation.add_notes(trace.notes);

  TraceJob job(trace, config, simulation.build({.groups = trace.groups}));
  const Result result = simulation.run(job);
  const int status =
      simulation.finish(result, fmt::format("{} on {}\n\n{}\n{}", trace.name, simulation.system().name,
                                            summary_text(result), stages_text(result)));
  simulation.outputs().write("--ops", [&](std::ostream& out) { write_ops(out, trace, job.log()); });
  return status;
}

}  // namespace

int run_trace(const Arguments& arguments) {
  Simulation simulation(arguments);
  const TraceFormat format = read_format(arguments);
  try {
    if (format.read == nullptr) return run_native(arguments, simulation);
    const ScheduleOptions options = read_schedule_options(arguments, simulation.config());
    return run_schedule(arguments, format.read(arguments.text("TRACE"), options), simulation);
  } catch (const UnknownFormat& error) {
    refuse_format(arguments, format, error.what());
  }
}

}  // namespace flitwise
