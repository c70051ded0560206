#include "testbench/formats/nccl_log.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <regex>
#include <set>

#include "models/base/check.h"
#include "testbench/formats/nccl_names.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

using Kind = CollectiveKind;
using Words = std::vector<std::string_view>;

constexpr std::size_t kMostRows = 10'000;
constexpr std::size_t kLongestLine = 1000;  // that is looked at
constexpr std::size_t kFigures = 4;         // time, two bandwidths and errors, out of place and then in place

template <class T>
std::optional<T> number_in(std::string_view word) {
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc{} && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

bool has(const Words& words, std::string_view word) { return std::ranges::count(words, word) != 0; }

// The count that follows a word.
std::uint64_t count_after(const Words& words, std::string_view word) {
  const auto found = std::ranges::find(words.rbegin(), words.rend(), word);
  return found == words.rend() || found == words.rbegin() ? 0
                                                          : number_in<std::uint64_t>(found[-1]).value_or(0);
}

// What a run has printed above its rows.
struct Heading {
  std::optional<Kind> kind{};
  std::vector<Kind> mentioned{};  // by the last line before it that names any program, such as a command line
  unsigned ranks = 0;
  bool uses_graph = false;
  bool has_columns = false;
  bool has_op_column = false;
  bool has_root_column = false;
  std::vector<std::string> hosts{};
};

struct PrintedRow {
  std::uint32_t line;
  std::uint64_t bytes;
  std::uint64_t count;
  DataType type;
  std::string op{};
  int root = -1;
  double time_us = 0;
  double bus_factor = 0;                  // 0 if the bandwidths are too small to tell
  std::optional<bool> checks_in_place{};  // unknown if nothing was checked
};

// Older releases do not print the program's name, but their columns differ.
bool may_have_printed(Kind kind, const Heading& heading, const PrintedRow& row) {
  const bool counts_a_block = row.count * bytes_of(row.type) != row.bytes;
  const bool has_op = !row.op.empty() && row.op != "none";
  const bool has_no_in_place = kind == Kind::kAlltoall || kind == Kind::kSendRecv;
  if (kind == Kind::kAlltoallv || has_blocks(kind) != counts_a_block || has_root(kind) != (row.root >= 0))
    return false;
  if (adds(kind) != has_op && kind != Kind::kSendRecv) return false;
  if (row.checks_in_place == has_no_in_place) return false;
  if (!heading.has_root_column && kind == Kind::kAllGather && heading.has_op_column) return false;
  if (!heading.has_root_column && kind == Kind::kAlltoall && !heading.has_op_column) return false;
  if (!heading.has_root_column && kind == Kind::kSendRecv && has_op) return false;
  const double remote = (heading.ranks - 1.0) / heading.ranks;
  const double factor = kind == Kind::kAllReduce ? 2 * remote : counts_a_block ? remote : 1;
  return row.bus_factor == 0 || std::abs(row.bus_factor / factor - 1) < 0.05;
}

class LogReader {
 public:
  LogReader(LineReader& input, const NcclLogHints& hints, std::vector<std::string>& notes)
      : input_(&input), hints_(hints), notes_(&notes) {}

  std::vector<NcclTest> read() && {
    while (const std::optional<std::string_view> line = input_->next()) {
      const std::string text = own_part(line->substr(0, kLongestLine));
      const Words words = words_of(text);
      if (words.empty()) {
        input_->pass_over();
        continue;
      }
      if (heading_.has_columns && number_in<double>(words.front())) {
        add_to_row(text, words);
      } else {
        read_remark(words);
      }
    }
    end_run();
    if (tests_.empty())
      throw InputError(
          fmt::format("{}: has no rows of nccl-tests under their line of column names", input_->name()));
    return std::move(tests_);
  }

 private:
  // Without the label or time stamp of a launcher, and without what NCCL has printed into the line.
  std::string own_part(std::string_view line) const {
    static const std::regex label(R"(^(\[[^\]]*\](<std\w+>:)?| *\d+: |\d{4}-\d\d-\d\dT\S+))");
    static const std::regex stamp(R"(\[\d{4}-[^\]]*\] *$)");
    static const std::regex message(R"(:\d+:\d+ \[\d+\] .*|NCCL version .*)");
    std::string text = std::regex_replace(std::string(line), label, "");
    std::smatch found;
    if (text.find("NCCL") == std::string::npos || !std::regex_search(text, found, message)) return text;
    const bool has_host = text[found.position()] == ':';
    text.resize(found.position());
    if (!has_host) return text;
    const auto host =
        std::ranges::find_if(heading_.hosts, [&](const std::string& each) { return text.ends_with(each); });
    text = text.substr(0, host != heading_.hosts.end()
                              ? text.size() - host->size()
                              : text.find_first_not_of("-0123456789", text.rfind(' ') + 1));
    return std::regex_replace(text, stamp, "");
  }

  void read_remark(const Words& words) {
    const bool is_named = has(words, "Collective") && has(words, "starting:");
    const bool starts = is_named || has(words, "nThread");
    if ((starts && (heading_.has_columns || heading_.ranks != 0)) || (has(words, "Avg") && has(words, "bus")))
      end_run();
    if (is_named) {
      read_programs(words);
      if (mentioned_.empty()) refuse(fmt::format("{} is not modelled", in_quotes(words.back())));
      heading_.kind = mentioned_.front();
    } else if (has(words, "nThread")) {
      heading_.uses_graph = count_after(words, "graph:") != 0;
      if (has(words, "agg") && count_after(words, "iters:") > 1)
        refuse("collectives that share a launch (--agg_iters) are not modelled");
    } else if (has(words, "Rank") && has(words, "Pid")) {
      read_device(words);
    } else if (has(words, "size") && has(words, "count") && has(words, "algbw")) {
      read_columns(words);
    } else if (has(words, "bounds") && has(words, "FAILED")) {
      notes_->push_back(fmt::format("{}: this run had wrong results", input_->where(input_->line())));
    } else if (!has(words, "concluded:")) {
      read_programs(words);
    }
  }

  void read_device(const Words& words) {
    if (heading_.has_columns) end_run();
    if (count_after(words, "Group") != 0)
      refuse("groups that run side by side (NCCL_TESTS_SPLIT) cannot be compared");
    ++heading_.ranks;
    if (const auto on = std::ranges::find(words, "on"); words.end() - on > 1)
      heading_.hosts.emplace_back(on[1]);
  }

  void read_columns(const Words& words) {
    if (has(words, "cputime")) refuse("these are the host's times (--report_cputime), not the GPUs'");
    end_test();
    heading_.mentioned = std::exchange(mentioned_, {});
    heading_.has_columns = true;
    heading_.has_op_column = has(words, "redop");
    heading_.has_root_column = has(words, "root");
  }

  void read_programs(const Words& words) {
    std::vector<Kind> kinds;
    for (const std::string_view word : words) {
      if (const std::optional<Kind> kind = collective_named(word); kind && is_nccl_program(word))
        kinds.push_back(*kind);
    }
    if (!kinds.empty() || has(words, "starting:")) mentioned_ = std::move(kinds);
  }

  // A row is printed in parts, and NCCL's own lines may come between them.
  void add_to_row(const std::string& text, const Words& words) {
    const bool begins = words.size() > 2 && number_in<std::uint64_t>(words[0]) &&
                        number_in<std::uint64_t>(words[1]) && !number_in<double>(words[2]);
    if (begins) {
      drop_partial_row();
      row_line_ = input_->line();
    } else if (row_text_.empty()) {
      return;
    }
    row_text_ += " " + text;
    try {
      if (const std::optional<PrintedRow> row = parse_row(words_of(row_text_))) add(*row);
    } catch (const InputError& error) {
      input_->refuse(row_line_, error.what());
    }
  }

  // Nothing while a part is missing.
  std::optional<PrintedRow> parse_row(const Words& words) const {
    const bool has_op = words.size() > 3 && !number_in<double>(words[3]);
    const std::size_t first = 3 + (has_op ? 1 : 0) + (heading_.has_root_column ? 1 : 0);
    if (words.size() < first + (2 * kFigures)) return std::nullopt;
    const auto number = [&]<class T>(std::size_t place, T least, const char* what) {
      const std::optional<T> value = number_in<T>(words[place]);
      if (!value || !(*value >= least) || std::isinf(*value))
        throw InputError(fmt::format("{} is no {}", in_quotes(words[place]), what));
      return *value;
    };
    PrintedRow row{row_line_, number(0, std::uint64_t{0}, "size"), number(1, std::uint64_t{0}, "count"),
                   parse_element_type(words[2])};
    if (has_op) row.op = words[3];
    if (heading_.has_root_column) row.root = number(first - 1, -1, "root");
    row.time_us = number(first, row.bytes == 0 ? 0 : 0.001, "time");
    if (const double algbw = number(first + 1, 0.0, "bandwidth"); algbw >= 1)
      row.bus_factor = number(first + 2, 0.0, "bandwidth") / algbw;
    if (words[first + kFigures - 1] != "N/A")
      row.checks_in_place = words[first + (2 * kFigures) - 1] != "N/A";
    return row;
  }

  void add(const PrintedRow& row) {
    row_text_.clear();
    if (++count_ > kMostRows) throw InputError(fmt::format("more than the limit of {} rows", kMostRows));
    if (row.bytes != 0) rows_.push_back(row);
  }

  void drop_partial_row() {
    if (!std::exchange(row_text_, {}).empty())
      notes_->push_back(fmt::format("{}: the row is cut short, and is left out", input_->where(row_line_)));
  }

  Kind kind_of(const PrintedRow& row) const {
    if (heading_.kind && hints_.kind.value_or(*heading_.kind) != heading_.kind)
      input_->refuse(row.line, fmt::format("these are rows of {}, not of {}", name_of(*heading_.kind),
                                           name_of(*hints_.kind)));
    if (heading_.kind) return *heading_.kind;
    std::vector<Kind> kinds;
    std::vector<std::string_view> names;
    for (std::size_t each = 0; each < kCollectiveNames.size(); ++each) {
      const auto kind = static_cast<Kind>(each);
      if (!may_have_printed(kind, heading_, row)) continue;
      if (kind == hints_.kind) return kind;
      kinds.push_back(kind);
      names.push_back(name_of(kind));
    }
    if (kinds.empty())
      input_->refuse(
          row.line,
          fmt::format("no collective on {} ranks prints this row; is a line of the devices missing?",
                      heading_.ranks));
    if (hints_.kind)
      input_->refuse(row.line, fmt::format("these are rows of {}, not of {}", fmt::join(names, " or "),
                                           name_of(*hints_.kind)));
    const std::string file = bare_word(input_->name().substr(input_->name().rfind('/') + 1));
    if (kinds.size() == 1) return kinds.front();
    const auto is_mentioned = [&](Kind kind) { return std::ranges::count(heading_.mentioned, kind) != 0; };
    const auto names_file = [&](Kind kind) {
      return file.find(bare_word(name_of(kind))) != std::string::npos;
    };
    if (std::ranges::count_if(kinds, is_mentioned) == 1) return *std::ranges::find_if(kinds, is_mentioned);
    if (std::ranges::count_if(kinds, names_file) == 1) return *std::ranges::find_if(kinds, names_file);
    input_->refuse(
        row.line, fmt::format("the log does not say whether this is {}; add a first line such as '# {}_perf'",
                              fmt::join(names, " or "), names.front()));
  }

  // With -d all, -o all or -r all, rows of several kinds take turns.
  void end_test() {
    drop_partial_row();
    if (rows_.empty()) return;
    if (heading_.ranks == 0) heading_.ranks = hints_.ranks;
    if (heading_.ranks < 2)
      input_->refuse(rows_.front().line, heading_.ranks == 0
                                             ? "no lines of devices say how many ranks ran; give --gpus"
                                             : "one rank alone uses no fabric");
    const Kind kind = kind_of(std::ranges::max(rows_, {}, &PrintedRow::bytes));
    if (const std::set hosts(heading_.hosts.begin(), heading_.hosts.end()); hosts.size() > 1)
      notes_->push_back(
          fmt::format("{}: the ranks ran on {} hosts, so the system must have the network between those",
                      input_->where(rows_.front().line), hosts.size()));
    const std::size_t first = tests_.size();
    for (const PrintedRow& row : std::exchange(rows_, {})) {
      const auto root = static_cast<unsigned>(has_root(kind) ? std::max(0, row.root) : 0);
      if (root >= heading_.ranks)
        input_->refuse(row.line, fmt::format("the root is not one of {} ranks", heading_.ranks));
      if (tests_.size() == first || std::tie(row.type, row.op, root) !=
                                        std::tie(tests_.back().type, tests_.back().op, tests_.back().root))
        tests_.push_back(
            {input_->where(row.line), kind, heading_.ranks, row.type, row.op, root, heading_.uses_graph});
      tests_.back().rows.push_back({row.bytes, row.time_us});
    }
  }

  void end_run() {
    end_test();
    heading_ = {};
  }

  [[noreturn]] void refuse(std::string_view problem) const { input_->refuse(input_->line(), problem); }

  LineReader* input_;
  NcclLogHints hints_;
  std::vector<std::string>* notes_;
  Heading heading_;
  std::vector<Kind> mentioned_;  // for the next heading
  std::string row_text_;         // so far
  std::uint32_t row_line_ = 0;
  std::size_t count_ = 0;
  std::vector<PrintedRow> rows_;  // under the heading
  std::vector<NcclTest> tests_;
};

}  // namespace

std::vector<NcclTest> read_nccl_log(LineReader& input, const NcclLogHints& hints,
                                    std::vector<std::string>& notes) {
  return LogReader(input, hints, notes).read();
}

}  // namespace flitwise
