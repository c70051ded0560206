#include "testbench/cli/nccl_tests.h"

#include <fmt/format.h>

#include <array>

#include "testbench/cli/options.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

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
    {"-G,--cudagraph", "the launch times are those without graphs; lower collective.*_launch_ns instead"},
    {"-R,--local_register", "data passes through the library's own buffers"},
    {"-x,--cta_policy", "set collective.channels instead"},
    {"-D,--device_implementation", "choose kernels with --algorithm and --protocol instead"},
    {"-u,--unalign", "buffers are aligned"},
    {"-C,--report_cputime", "times are those of the GPUs"},
});

struct TypeName {
  std::string_view name;
  DataType type;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"fp32", DataType::kFp32},
    {"float", DataType::kFp32},
    {"bf16", DataType::kBf16},
    {"bfloat16", DataType::kBf16},
    {"fp16", DataType::kFp16},
    {"half", DataType::kFp16},
    {"fp64", DataType::kFp64},
    {"double", DataType::kFp64},
    {"f8e4m3", DataType::kFp8E4m3},
    {"f8e5m2", DataType::kFp8E5m2},
    {"int8", DataType::kInt8},
    {"uint8", DataType::kInt8},
    {"int32", DataType::kInt32},
    {"uint32", DataType::kInt32},
    {"int64", DataType::kInt64},
    {"uint64", DataType::kInt64},
});

enum class ReductionOp : std::uint8_t { kSum, kProd, kMax, kMin, kAvg, kMulSum, kAll };
constexpr std::array<std::string_view, 7> kReductionOpNames{"sum", "prod",   "max", "min",
                                                            "avg", "mulsum", "all"};
constexpr std::string_view kOneForARun = "'all' is not modelled; make a run for each, or vary it in a study";

std::string program_name(std::string_view path) { return lowered(path.substr(path.rfind('/') + 1)); }

// As NCCL's ncclNvlsSupported has it.
bool switch_reduces(DataType type, ReductionOp op) {
  if (bytes_of(type) == 1) return false;
  const bool compares = type != DataType::kFp32 && type != DataType::kFp64;
  return op == ReductionOp::kSum || (compares && (op == ReductionOp::kMax || op == ReductionOp::kMin));
}

}  // namespace

bool is_nccl_program(std::string_view name) { return program_name(name).find("_perf") != std::string::npos; }

CollectiveKind parse_collective(std::string_view name) {
  const std::string program = program_name(name);
  const std::string wanted = bare_word(program.substr(0, program.find("_perf")));
  for (std::size_t kind = 0; kind < kCollectiveNames.size(); ++kind) {
    if (bare_word(kCollectiveNames.at(kind)) == wanted) return static_cast<CollectiveKind>(kind);
  }
  return static_cast<CollectiveKind>(parse_choice(name, kCollectiveNames));
}

DataType parse_element_type(std::string_view name) {
  if (lowered(name) == "all") throw InputError(std::string(kOneForARun));
  std::vector<std::string_view> names;
  for (const TypeName& each : kTypeNames) names.push_back(each.name);
  return kTypeNames.at(parse_choice(name, names)).type;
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
  spec.may_use_switch = switch_reduces(spec.type, op);
  if (!spec.may_use_switch && spec.overrides.algorithm == Algorithm::kInSwitch) {
    throw InputError(fmt::format("--algorithm {}: as in NCCL, no switch reduces --dtype {} by --op {}",
                                 arguments.text("--algorithm"), arguments.text("--dtype"),
                                 arguments.text("--op")));
  }
  if (!spec.checks || op == ReductionOp::kSum) return {};
  return {fmt::format("--check compares sums; --op {} moves the same data", arguments.text("--op"))};
}

}  // namespace flitwise
