// The commands that the Python package carries out.
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/cli/outputs.h"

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

int draw_report(const Arguments& arguments) {
  std::vector<std::string> words = arguments.all("RESULT...");
  require_free_output("--out", required_out(arguments), words);
  words.insert(words.begin(), {"report", arguments.text("--out")});
  hand_over(words);
}

}  // namespace flitwise
