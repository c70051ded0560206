#include "testbench/cli/traffic_options.h"

#include <fmt/format.h>

#include "testbench/cli/options.h"

namespace flitwise {
namespace {

constexpr double kLeastLoad = 1e-9;
constexpr double kMostLoad = 10;

bool is_pair(PatternKind kind) { return kind == PatternKind::kPair || kind == PatternKind::kPairBoth; }

PatternSpec parse_pattern(std::string_view text) {
  const auto kind = static_cast<PatternKind>(parse_choice(text, kPatternNames));
  return {.kind = kind, .dst = static_cast<GpuId>(is_pair(kind) ? 1 : 0)};
}

PatternSpec read_pattern(const Arguments& arguments, const SystemConfig& config) {
  PatternSpec spec = arguments.read("--pattern", parse_pattern);
  const auto given = [&](const char* name, bool applies) {
    arguments.refuse_unless(applies, name, "the pattern " + arguments.text("--pattern"));
    return arguments.has(name);
  };
  const bool is_hotspot = spec.kind == PatternKind::kHotspot;
  if (given("--src", is_pair(spec.kind))) spec.src = read_gpu(arguments, "--src", config);
  if (given("--dst", is_pair(spec.kind) || is_hotspot || spec.kind == PatternKind::kIncast)) {
    spec.dst = spec.kind == PatternKind::kPairBoth ? read_gpu(arguments, "--dst", config)
                                                   : read_target(arguments, "--dst", config);
  }
  if (given("--shift", spec.kind == PatternKind::kShift)) {
    spec.shift = read_count(arguments, "--shift", 1, config.topology.gpus - 1);
  }
  if (given("--hot-share", is_hotspot)) {
    spec.hot_share =
        arguments.read("--hot-share", [](std::string_view text) { return parse_within(text, 0, 1); });
  }
  spec.include_self = given("--include-self", spec.kind == PatternKind::kUniform);
  if (is_pair(spec.kind) && spec.src == spec.dst) throw InputError("--src and --dst of a pair must differ");
  return spec;
}

TrafficClass parse_class(std::string_view text, const SystemConfig& config) {
  const std::uint64_t number = parse_count(text);
  if (number >= static_cast<std::uint64_t>(config.routing.classes))
    throw InputError(
        fmt::format("there is no traffic class {}, as link.classes is {}", number, config.routing.classes));
  return static_cast<TrafficClass>(number);
}

TrafficSpec parse_background(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos)
    throw InputError(fmt::format("'{}' is not PATTERN:LOAD[:CLASS], such as uniform:0.5", text));
  // Its warm-up is never ended, so nothing of it is measured.
  const PatternSpec pattern = parse_pattern(text.substr(0, colon));
  return {.pattern = pattern,
          .op = pattern.kind == PatternKind::kPool ? OpKind::kLoad : OpKind::kStore,
          .load = parse_within(text.substr(colon + 1), kLeastLoad, kMostLoad),
          .warmup = std::nullopt};
}

}  // namespace

TrafficClass read_class(const Arguments& arguments, const SystemConfig& config) {
  return arguments.read("--class", [&](std::string_view text) { return parse_class(text, config); });
}

std::optional<Time> read_warmup(const Arguments& arguments) {
  if (!arguments.has("--warmup") || arguments.text("--warmup") == "auto") return std::nullopt;
  return arguments.read("--warmup", parse_time);
}

TrafficSpec read_traffic(const Arguments& arguments, const SystemConfig& config) {
  TrafficSpec spec;
  spec.pattern = read_pattern(arguments, config);
  spec.op = read_op(arguments, OpKind::kAtomicXor);
  spec.bytes = read_bytes(arguments, spec.op, config);
  spec.load = arguments.read("--load",
                             [](std::string_view text) { return parse_within(text, kLeastLoad, kMostLoad); });
  spec.warmup = read_warmup(arguments);
  spec.duration = arguments.read("--duration", parse_time);
  if (spec.duration == 0) throw InputError("--duration must be more than 0");
  if (spec.warmup.value_or(kMicrosecond) + spec.duration > kLastTime)
    throw InputError("--warmup and --duration add up to more than an hour");
  return spec;
}

std::vector<std::unique_ptr<Job>> make_backgrounds(const Arguments& arguments, const SystemConfig& config,
                                                   const Fabric& fabric, std::uint64_t seed) {
  std::vector<std::unique_ptr<Job>> jobs;
  for (const std::string& text : arguments.all("--background")) {
    const std::string name = jobs.empty() ? "background" : fmt::format("background{}", jobs.size());
    try {
      const std::size_t last = text.find(':', text.find(':') + 1);
      jobs.push_back(
          std::make_unique<TrafficJob>(parse_background(text.substr(0, last)), config, fabric, seed, name));
      if (last != std::string::npos) jobs.back()->traffic_class = parse_class(text.substr(last + 1), config);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--background: {}", error.what()));
    }
  }
  return jobs;
}

}  // namespace flitwise
