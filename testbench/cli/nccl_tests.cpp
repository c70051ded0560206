#include "testbench/cli/nccl_tests.h"

#include <fmt/format.h>

#include <array>

#include "testbench/cli/options.h"

namespace flitwise {
namespace {

struct HarnessFlag {
  const char* name;
  const char* instead = nullptr;  // if its value matters: why only `modelled` is taken
  std::uint64_t modelled = 0;
};

constexpr auto kHarnessFlags = std::to_array<HarnessFlag>({
    {"-n,--iters"},
    {"-w,--warmup_iters"},
    {"-N,--run_cycles"},
    {"-a,--average"},
    {"-z,--blocking"},
    {"-p,--parallel_init"},
    {"-y,--stream_null"},
    {"-T,--timeout"},
    {"-S,--report_timestamps"},
    {"-M,--memory"},
    {"-I,--per_iter_timing"},
    {"-K,--per_iter_skip"},
    {"-V,--device_cta_count"},
    {"-m,--agg_iters", "each collective has a launch of its own", 1},
    {"-x,--cta_policy", "set collective.channels instead"},
    {"-D,--device_implementation", "choose kernels with --algorithm and --protocol instead"},
    {"-u,--unalign", "buffers are aligned"},
    {"-C,--report_cputime", "times are those of the GPUs"},
});

enum class ReductionOp : std::uint8_t { kSum, kProd, kMax, kMin, kAvg, kMulSum, kAll };
constexpr std::array<std::string_view, 7> kReductionOpNames{"sum", "prod",   "max", "min",
                                                            "avg", "mulsum", "all"};

}  // namespace

// As ncclNvlsSupported and ncclSymImplemented have it.
void limit_methods(CollectiveSpec& spec, std::string_view op) {
  if (!adds(spec.kind)) return;
  const DataType type = spec.type;
  const bool compares = type != DataType::kFp32 && type != DataType::kFp64;
  spec.may_use_switch = bytes_of(type) > 1 && (op == "sum" || (compares && (op == "max" || op == "min")));
  const bool is_short_float = bytes_of(type) <= 4 && type != DataType::kInt8 && type != DataType::kInt32;
  if (spec.kernel.tuning != Tuning::kFastest && (op != "sum" || !is_short_float))
    spec.kernel.symmetric = false;
}

KernelConfig read_kernel_config(const Arguments& arguments, const SystemConfig& config) {
  KernelConfig kernel = config.kernel;
  if (arguments.has("--cudagraph"))
    kernel.launch = arguments.read("--cudagraph", parse_count) != 0 ? Launch::kGraph : Launch::kStream;
  if (!arguments.has("--local_register")) return kernel;
  const std::uint64_t registration = read_count(arguments, "--local_register", 0, 2);
  if (registration == 1)
    throw InputError(
        "--local_register (-R) 1 would change the times, and is not modelled: buffers are the library's own "
        "(0), or symmetric memory (2)");
  kernel.symmetric = registration == 2;
  return kernel;
}

std::vector<Option> nccl_harness_options() {
  std::vector<Option> options;
  for (const HarnessFlag& flag : kHarnessFlags) {
    options.push_back(flag.instead == nullptr
                          ? Option{flag.name, "N", "Of nccl-tests; changes no result"}
                          : Option{flag.name, "N", "Of nccl-tests; only its default is modelled",
                                   flag.modelled == 0 ? "0" : "1"});
  }
  return options;
}

void check_nccl_harness(const Arguments& arguments) {
  for (const HarnessFlag& flag : kHarnessFlags) {
    const std::string_view key = key_of(flag.name);
    if (!arguments.has(key)) continue;
    const std::uint64_t value = arguments.read(key, parse_count);
    if (flag.instead == nullptr || value == flag.modelled) continue;
    throw InputError(fmt::format("{} ({:.2}) {} would change the times, and is not modelled: {}", key,
                                 flag.name, value, flag.instead));
  }
}

std::vector<std::string> read_reduction(const Arguments& arguments, CollectiveSpec& spec) {
  spec.checks = arguments.has("--check") &&
                (arguments.text("--check") == "true" || arguments.read("--check", parse_count) != 0);
  const auto op = read_choice<ReductionOp>(arguments, "--op", kReductionOpNames);
  if (!adds(spec.kind)) return {};
  if (op == ReductionOp::kAll) throw InputError(fmt::format("--op: {}", kOneForARun));
  limit_methods(spec, kReductionOpNames.at(static_cast<std::size_t>(op)));
  if (!spec.may_use_switch && spec.overrides.algorithm == Algorithm::kInSwitch) {
    throw InputError(fmt::format("--algorithm {}: as in NCCL, no switch reduces --dtype {} by --op {}",
                                 arguments.text("--algorithm"), arguments.text("--dtype"),
                                 arguments.text("--op")));
  }
  if (!spec.checks || op == ReductionOp::kSum) return {};
  return {fmt::format("--check compares sums; --op {} moves the same data", arguments.text("--op"))};
}

}  // namespace flitwise
