#include "testbench/cli/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "testbench/formats/gpu_list.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

// Nothing for auto.
template <class Enum>
std::optional<Enum> parse_wish(std::string_view text, std::span<const std::string_view> names) {
  std::vector<std::string_view> choices{"auto"};
  choices.insert(choices.end(), names.begin(), names.end());
  const std::size_t index = parse_choice(text, choices);
  return index == 0 ? std::nullopt : std::optional(static_cast<Enum>(index - 1));
}

// Also by the names of NCCL_ALGO.
std::optional<Algorithm> parse_algorithm(std::string_view text) {
  const std::string name = bare_word(text);
  if (name == "nvls") return Algorithm::kInSwitch;
  if (name == "nvlstree" || name == "pat" || name.starts_with("collnet"))
    throw InputError(fmt::format("NCCL's {} is not modelled; its Ring, Tree and NVLS are", in_quotes(text)));
  return parse_wish<Algorithm>(text, kAlgorithmNames);
}

std::vector<GpuId> parse_group(const std::string& text, int gpus, std::uint64_t threads) {
  const bool is_count = trimmed(text).find_first_of(" \t,;[-") == std::string_view::npos &&
                        text.find("..") == std::string::npos && lowered(trimmed(text)) != "all";
  if (!is_count && threads > 1) throw InputError("--nthreads multiplies a count, and this is a list");
  if (is_count && parse_count(text) > gpus / threads)
    throw InputError(
        fmt::format("the system has only {} GPUs{}", gpus, threads > 1 ? " for all --nthreads" : ""));
  std::vector<GpuId> group = parse_gpu_list(is_count ? "all" : text, gpus);
  if (is_count) group.resize(parse_count(text) * threads);
  if (group.size() < 2)
    throw InputError("a group needs at least 2 GPUs; for a line of mpirun, count those of all processes");
  return group;
}

}  // namespace

std::uint64_t read_count(const Arguments& arguments, std::string_view name, std::uint64_t least,
                         std::uint64_t most) {
  return arguments.read(name, [&](std::string_view text) {
    const std::uint64_t count = parse_count(text);
    if (count < least || count > most)
      throw InputError(fmt::format("{} is outside {} to {}", count, least, most));
    return count;
  });
}

GpuId read_gpu(const Arguments& arguments, std::string_view name, const SystemConfig& config) {
  return static_cast<GpuId>(read_count(arguments, name, 0, config.topology.gpus - 1));
}

GpuId read_target(const Arguments& arguments, std::string_view name, const SystemConfig& config) {
  return static_cast<GpuId>(read_count(arguments, name, 0, config.topology.endpoints() - 1));
}

Groups read_groups(const Arguments& arguments, const SystemConfig& config, std::uint64_t threads) {
  Groups groups;
  const std::vector<std::string> usual{threads > 1 ? "1" : "all"};
  for (const std::string& text : arguments.has("--gpus") ? arguments.all("--gpus") : usual) {
    try {
      groups.push_back(parse_group(text, config.topology.gpus, threads));
    } catch (const InputError& error) {
      throw InputError(fmt::format("--gpus {}: {}", text, error.what()));
    }
  }
  if (groups.size() > kMaxGroups) throw InputError(fmt::format("--gpus: at most {} groups", kMaxGroups));
  return groups;
}

std::vector<GpuId> read_group(const Arguments& arguments, const SystemConfig& config) {
  return read_groups(arguments, config).front();
}

OpKind read_op(const Arguments& arguments, OpKind last) {
  const auto accesses = std::span(kOpNames).first(static_cast<std::size_t>(last) + 1);
  return arguments.read(
      "--op", [&](std::string_view text) { return static_cast<OpKind>(parse_choice(text, accesses)); });
}

std::uint64_t read_bytes(const Arguments& arguments, OpKind op, const SystemConfig& config) {
  const std::uint64_t usual = is_atomic(op) ? 8 : 256;
  const std::uint64_t bytes = arguments.has("--bytes") ? arguments.read("--bytes", parse_size) : usual;
  if (is_atomic(op) && bytes != 4 && bytes != 8) throw InputError("--bytes: an atomic takes 4 or 8");
  if (bytes < 1 || bytes > config.gpu.memory_bytes) {
    throw InputError(
        fmt::format("--bytes: {} is outside 1 to gpu.memory_bytes, {}", bytes, config.gpu.memory_bytes));
  }
  return bytes;
}

double read_tflops(const Arguments& arguments) {
  return arguments.read("--tflops", [](std::string_view text) { return parse_within(text, 1e-3, 1e6); });
}

unsigned read_element_bytes(const Arguments& arguments) {
  static constexpr std::array<std::string_view, 4> kTypes{"fp8", "bf16", "fp16", "fp32"};
  return std::array{1, 2, 2, 4}.at(read_choice<std::size_t>(arguments, "--dtype", kTypes));
}

Overrides read_overrides(const Arguments& arguments) {
  return {arguments.read("--algorithm", parse_algorithm),
          arguments.read("--protocol",
                         [](std::string_view text) { return parse_wish<Protocol>(text, kProtocolNames); })};
}

}  // namespace flitwise
