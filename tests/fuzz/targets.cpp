#include "tests/fuzz/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "models/base/check.h"
#include "testbench/config/fault_option.h"
#include "testbench/config/presets.h"
#include "testbench/config/settings.h"
#include "testbench/config/system.h"
#include "testbench/config/system_file.h"
#include "testbench/formats/expert_load.h"
#include "testbench/formats/gpu_list.h"
#include "testbench/formats/model_shape.h"
#include "testbench/formats/native_reader.h"
#include "testbench/formats/nccl_log.h"
#include "testbench/formats/pair_sizes.h"
#include "testbench/formats/process_groups.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/schedule_readers.h"

namespace flitwise {
namespace {

constexpr int kGpus = 8;
constexpr std::uint64_t kMemoryBytes = 1 << 24;

// A folder for the files of one input.
class Scratch {
 public:
  Scratch() { check(mkdtemp(folder_.data()) != nullptr, "no temporary folder"); }
  ~Scratch() { std::filesystem::remove_all(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    const std::string path = folder_ + "/" + name;
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "flitwise-fuzz-XXXXXX";
};

ScheduleOptions schedule_options() {
  return {.gpus = kGpus,
          .memory_bytes = kMemoryBytes,
          .start_unit = kNanosecond,
          .buffer_bytes = 4096,
          .tflops = 500};
}

void fuzz_native(std::string_view input) {
  const auto content = read_trace(Scratch().write("t.csv", input), {kGpus, kMemoryBytes});
  if (const auto* const step = std::get_if<Schedule>(&content))
    return check(step->ranks.size() <= kGpus, "a task leaves the system");
  const auto& trace = std::get<Trace>(content);
  std::vector<std::uint32_t> after;
  for (std::uint32_t index = 0; index < trace.size(); ++index) {
    const TraceRow row = trace.row(index);
    check(row.src < kGpus && row.dst < kGpus && Wide{row.address} + row.bytes <= kMemoryBytes,
          "a row leaves the system");
    trace.list_after(index, after);
    for (const std::uint32_t earlier : after)
      check(earlier < index && trace.row(earlier).src == row.src, "a row waits for what it may not");
  }
}

// The first letter says which kind.
void fuzz_quantity(std::string_view input) {
  const std::string_view text = input.substr(input.empty() ? 0 : 1);
  if (input.starts_with('c')) {
    check(parse_count(text) == parse_size(text), "a count is no size");
  } else if (input.starts_with('s')) {
    parse_size(text);
  } else if (input.starts_with('t')) {
    check(parse_time(text) >= 0 && parse_time(text) <= kLastTime, "a time is out of range");
  } else {
    parse_within(text, 0, 1e6);
  }
}

void fuzz_gpu_list(std::string_view input) {
  check(std::ranges::max(parse_gpu_list(input, kGpus)) < kGpus, "a listed GPU does not exist");
}

void fuzz_fault(std::string_view input) {
  static const Topology topology(load_system("hgx-h100", {}).config);
  for (const Fault& fault : parse_fault(input, topology))
    check(fault.chip < topology.chips() && fault.start < fault.end, "a fault is out of range");
}

// Large fabrics are rightly slow to check, and a base could name any file of this machine.
void fuzz_system(std::string_view input) {
  const SystemFile file = parse_system_file(input, "s.toml");
  if (!file.base.empty() && !embedded_presets().contains(file.base)) return;
  for (const Assignment& given : file.layer) {
    const auto* const count = std::get_if<std::int64_t>(&given.value);
    if (given.key.name().starts_with("topology.") && count != nullptr && *count > 128) return;
  }
  load_system(Scratch().write("s.toml", input), {});
}

// The files of the ranks are separated by the word RANK. One alone is replicated.
void fuzz_chakra(std::string_view input) {
  std::vector<std::string> files;
  boost::iter_split(files, input, boost::first_finder("RANK"));
  const Scratch scratch;
  std::string path;
  for (std::size_t rank = 0; rank < std::min<std::size_t>(files.size(), kGpus + 1); ++rank)
    path = scratch.write(fmt::format("t.{}.et", rank), files[rank]);
  ScheduleOptions options = schedule_options();
  options.copies = files.size() == 1 ? 4 : 0;
  read_chakra(path, options);
}

// Likewise, though one alone stands for the ranks that it names.
void fuzz_kineto(std::string_view input) {
  std::vector<std::string> files;
  boost::iter_split(files, input, boost::first_finder("RANK"));
  const Scratch scratch;
  std::filesystem::path path;
  for (std::size_t rank = 0; rank < std::min<std::size_t>(files.size(), kGpus + 1); ++rank)
    path = scratch.write(fmt::format("{}.json", rank), files[rank]);
  check(read_kineto(path.parent_path(), schedule_options()).ranks.size() <= kGpus,
        "a rank leaves the system");
}

void fuzz_model(std::string_view input) {
  LineReader reader(Scratch().write("config.json", input));
  std::vector<std::string> notes;
  const ModelShape model = read_model_config(reader, notes);
  check(model.parameters() > 0 && model.top_k <= model.experts, "a model has no shape");
}

void fuzz_groups(std::string_view input) {
  Schedule schedule;
  schedule.ranks.resize(kGpus);
  ProcessGroups groups(schedule);
  if (!groups.read_metadata(input)) groups.read_file(Scratch().write("g.json", input));
}

void fuzz_expert_load(std::string_view input) {
  LineReader reader(Scratch().write(input.starts_with('{') ? "e.json" : "e.csv", input));
  std::vector<std::string> notes;
  check(read_expert_load(reader, std::nullopt, notes).size() <= kMaxExperts, "too many experts");
}

void fuzz_pair_sizes(std::string_view input) {
  LineReader reader(Scratch().write("p.csv", input));
  std::vector<std::string> notes;
  read_pair_sizes(reader, kGpus, 4, kMemoryBytes, notes);
}

void fuzz_nccl_log(std::string_view input) {
  LineReader reader(Scratch().write("nccl.log", input));
  std::vector<std::string> notes;
  read_nccl_log(reader, {}, notes);
}

template <auto Read>
void fuzz_schedule(std::string_view input) {
  Read(Scratch().write("schedule", input), schedule_options());
}

constexpr auto kTargets = std::to_array<FuzzTarget>({{"native", fuzz_native},
                                                     {"quantity", fuzz_quantity},
                                                     {"gpu_list", fuzz_gpu_list},
                                                     {"fault", fuzz_fault},
                                                     {"system", fuzz_system},
                                                     {"goal", fuzz_schedule<read_goal>},
                                                     {"htsim", fuzz_schedule<read_htsim>},
                                                     {"msccl", fuzz_schedule<read_msccl>},
                                                     {"chakra", fuzz_chakra},
                                                     {"kineto", fuzz_kineto},
                                                     {"model", fuzz_model},
                                                     {"groups", fuzz_groups},
                                                     {"expert_load", fuzz_expert_load},
                                                     {"nccl_log", fuzz_nccl_log},
                                                     {"pair_sizes", fuzz_pair_sizes}});

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return kTargets; }

}  // namespace flitwise
