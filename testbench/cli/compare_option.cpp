#include "testbench/cli/compare_option.h"

#include <fmt/format.h>

#include <numeric>

#include "testbench/cli/nccl_tests.h"
#include "testbench/cli/options.h"
#include "testbench/formats/nccl_log.h"
#include "testbench/results/text_output.h"

namespace flitwise {
namespace {

// Without its rows.
CollectiveSpec spec_of(const NcclTest& test, const Arguments& arguments, const SystemConfig& config) {
  CollectiveSpec spec;
  spec.kind = test.kind;
  spec.type = test.type;
  spec.root = test.root;
  spec.overrides = read_overrides(arguments);
  spec.kernel = read_kernel_config(arguments, config);
  if (test.uses_graph) spec.kernel.launch = Launch::kGraph;
  limit_methods(spec, test.op);
  std::vector<GpuId>& gpus = spec.groups.emplace_back(read_group(arguments, config));
  if (gpus.size() < test.ranks || (arguments.has("--gpus") && gpus.size() != test.ranks)) {
    throw InputError(fmt::format("{}: {} ranks ran this, and {} {} GPUs", test.where, test.ranks,
                                 arguments.has("--gpus") ? "--gpus names" : "the system has", gpus.size()));
  }
  gpus.resize(test.ranks);
  return spec;
}

void add_rows(CollectiveSpec& spec, const NcclTest& test, const Arguments& arguments,
              const SystemConfig& config) {
  const std::uint64_t least = arguments.has("--min-bytes") ? arguments.read("--min-bytes", parse_size) : 0;
  const std::uint64_t most =
      arguments.has("--max-bytes") ? arguments.read("--max-bytes", parse_size) : UINT64_MAX;
  for (const auto& [bytes, time_us] : test.rows) {
    if (bytes < least || bytes > most) continue;
    if (bytes > config.gpu.memory_bytes)
      throw InputError(fmt::format("{}: a size of {} is above gpu.memory_bytes, {}; leave it out with -e",
                                   test.where, bytes, config.gpu.memory_bytes));
    spec.sizes.push_back(bytes);
    spec.measured_us.push_back(time_us);
  }
}

std::vector<CollectiveSpec> read_logs(const Arguments& arguments, Simulation& simulation) {
  for (const char* option :
       {"--step-factor", "--step-bytes", "--nthreads", "--dtype", "--op", "--root", "--sizes", "--check"})
    arguments.refuse_unless(false, option, "--compare, which takes the rows of the logs");
  check_nccl_harness(arguments);
  if (arguments.all("--gpus").size() > 1) throw InputError("--gpus: --compare takes one group");
  const SystemConfig& config = simulation.config();
  NcclLogHints hints;
  if (arguments.has("NAME")) hints.kind = arguments.read("NAME", parse_collective);
  if (arguments.has("--gpus")) hints.ranks = read_group(arguments, config).size();

  std::vector<CollectiveSpec> specs;
  for (const std::string& path : arguments.all("--compare")) {
    for (const NcclTest& test : simulation.read_input(
             path, [&](LineReader& input, auto& notes) { return read_nccl_log(input, hints, notes); })) {
      if (test.kind == CollectiveKind::kAlltoallv)
        throw InputError(fmt::format("{}: a log does not have the sizes of an alltoallv", test.where));
      CollectiveSpec spec = spec_of(test, arguments, config);
      add_rows(spec, test, arguments, config);
      if (!spec.sizes.empty()) specs.push_back(std::move(spec));
    }
  }
  if (specs.empty()) throw InputError("the logs have no row from --min-bytes to --max-bytes");
  return specs;
}

std::string errors_text(const std::vector<Row>& rows) {
  std::vector<double> errors;
  for (const Row& row : rows)
    errors.push_back(
        std::abs(std::get<double>(std::ranges::find(row, "error_percent", &Row::value_type::first)->second)));
  if (errors.empty()) return "";
  return fmt::format("Over {} rows, the mean error is {:.1f}% and the worst {:.1f}%.\n", errors.size(),
                     std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size()),
                     std::ranges::max(errors));
}

}  // namespace

int compare_with_logs(const Arguments& arguments, Simulation& simulation) {
  const CollectivePlan plan(read_logs(arguments, simulation), simulation.config());
  CollectiveJob job(plan, simulation.build(plan.features()));
  const Result result = simulation.run(job);

  std::vector<TextColumn> columns{
      {"collective", "Collective"},     {"ranks", "Ranks"},        {"size_bytes", "Size (B)"},
      {"algorithm", "Algorithm"},       {"protocol", "Protocol"},  {"channels", "Channels"},
      {"measured_us", "Measured (us)"}, {"time_us", "Model (us)"}, {"error_percent", "Error (%)"}};
  if (result.skipped.time != 0) columns.push_back({"simulated_share", "Simulated"});
  const std::vector<Row>& rows = result.tables.at("rows");
  return simulation.finish(
      result, fmt::format("{} beside nccl-tests, out of place\n\n{}\n{}", simulation.system().name,
                          table_text(rows, columns), errors_text(rows)));
}

}  // namespace flitwise
