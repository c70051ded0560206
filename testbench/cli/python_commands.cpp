// The commands that the Python package carries out.
#include <fmt/format.h>
#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <cstring>
#include <filesystem>
#include <set>

#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/cli/outputs.h"
#include "testbench/config/system.h"
#include "testbench/formats/nccl_log.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kMostJobs = 4096;

std::filesystem::path own_program() { return std::filesystem::canonical("/proc/self/exe"); }

std::string required_out(const Arguments& arguments) {
  if (arguments.text("--out").empty()) throw InputError(arguments.command + " needs --out; see --help");
  return arguments.text("--out");
}

[[noreturn]] void hand_over(const std::vector<std::string>& words) {
  const char* const chosen = std::getenv("FLITWISE_PYTHON");
  const std::string package = own_program().parent_path().parent_path() / "share" / "flitwise" / "python";
  // Plotly reads its own files in the locale's encoding.
  std::vector<std::string> line{chosen != nullptr ? chosen : FLITWISE_PYTHON, "-B", "-Xutf8",
                                package + "/command.py"};
  line.insert(line.end(), words.begin(), words.end());
  std::vector<char*> pointers;
  for (std::string& word : line) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers.front(), pointers.data());
  throw InputError(fmt::format("cannot run {}: {}; name a Python interpreter in FLITWISE_PYTHON",
                               line.front(), std::strerror(errno)));
}

}  // namespace

int run_sweep(const Arguments& arguments) {
  arguments.refuse_unless(!arguments.has("--scheduler"), "--jobs",
                          "a cluster, whose workers have their own threads");
  const std::uint64_t jobs = arguments.has("--jobs") ? read_count(arguments, "--jobs", 1, kMostJobs) : 0;
  hand_over({"sweep", required_out(arguments), own_program(), arguments.text("STUDY"), std::to_string(jobs),
             arguments.text("--scheduler")});
}

int calibrate_system(const Arguments& arguments) {
  const System system = load_system(arguments.text("SYSTEM"), arguments.all("--set"));
  const std::vector<std::string> logs = arguments.all("LOG...");
  std::vector<std::string> inputs = logs;
  for (const auto& [path, hash] : system.files) inputs.push_back(path);
  if (required_out(arguments) == "-")
    throw InputError("--out: name a file; the report goes to standard output");
  require_free_output("--out", arguments.text("--out"), inputs);
  read_overrides(arguments);
  const std::uint64_t most =
      arguments.has("--max-bytes") ? arguments.read("--max-bytes", parse_size) : UINT64_MAX;
  const NcclLogHints hints{.kind = {},
                           .ranks = arguments.has("--gpus")
                                        ? static_cast<unsigned>(read_group(arguments, system.config).size())
                                        : 0};
  std::set<std::uint64_t> sizes;
  for (const std::string& log : logs) {
    if (std::error_code none; log == "-" || std::filesystem::is_fifo(log, none))
      throw InputError(fmt::format("{}: a log is read several times, so it cannot be a pipe", log));
    LineReader input(log);
    std::vector<std::string> notes;
    for (const NcclTest& test : read_nccl_log(input, hints, notes)) {
      for (const NcclTest::Row& row : test.rows) sizes.insert(row.bytes);
    }
  }
  sizes.erase(sizes.upper_bound(most), sizes.end());
  boost::json::array options;
  for (const char* option : {"--gpus", "--algorithm", "--protocol"}) {
    if (arguments.has(option)) options.emplace_back(fmt::format("{}={}", option, arguments.text(option)));
  }
  const boost::json::object job{{"program", own_program().string()},
                                {"system", arguments.text("SYSTEM")},
                                {"is_preset", system.files.empty()},
                                {"logs", boost::json::value_from(logs)},
                                {"settings", boost::json::value_from(arguments.all("--set"))},
                                {"options", options},
                                {"host",
                                 {{"host_ns", system.config.kernel.host_ns},
                                  {"host_channel_ns", system.config.kernel.host_channel_ns}}},
                                {"sizes", boost::json::value_from(sizes)}};
  hand_over({"calibrate", arguments.text("--out"), boost::json::serialize(job)});
}

int draw_report(const Arguments& arguments) {
  std::vector<std::string> words = arguments.all("RESULT...");
  require_free_output("--out", required_out(arguments), words);
  words.insert(words.begin(), {"report", arguments.text("--out")});
  hand_over(words);
}

}  // namespace flitwise
