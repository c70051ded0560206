// GOAL, the text form of LogGOPSim's schedules.
#include <fmt/format.h>

#include <map>
#include <span>

#include "models/base/check.h"
#include "testbench/formats/dry_run.h"
#include "testbench/formats/line_reader.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/schedule_readers.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

// LogGOPSim's default for S: a longer send is a rendezvous.
constexpr std::uint64_t kLongestEagerSend = 65535;
// LogGOPSim keeps -1 in 32 bits without a sign, and Schedgen writes that.
constexpr std::string_view kUnsignedAny = "4294967295";

class GoalReader {
 public:
  GoalReader(const std::string& path, const ScheduleOptions& options)
      : input_(path, Schedule::kMostTasks), options_(&options) {
    schedule_.name = input_.name();
  }

  Schedule read() && {
    while (const auto line = input_.next()) {
      const std::string text = spaced(*line);
      std::vector<std::string_view> words = words_of(text);
      if (words.empty()) input_.pass_over();
      try {
        for (words_ = words; !words_.empty();) read_statement();
      } catch (const InputError& error) {
        input_.refuse(culprit_line_.value_or(input_.line()), error.what());
      }
    }
    if (in_comment_) schedule_.refuse("ends inside a /* comment");
    if (rank_) schedule_.refuse(fmt::format("ends inside the block of rank {}", *rank_));
    if (schedule_.ranks.empty()) schedule_.refuse("has no line num_ranks N");
    if (const auto missing = std::ranges::find(has_block_, false); missing != has_block_.end())
      schedule_.refuse(fmt::format("has no block for rank {}", missing - has_block_.begin()));
    if (has_wildcards_) {
      schedule_.notes.push_back(
          schedule_.name +
          ": receives from any rank or with any tag are matched before the run, by an estimate of the times");
    }
    schedule_.inputs.emplace_back(input_.name(), input_.finish_hash());
    dry_run(schedule_, ReceiveSizes::kAtLeast);
    return std::move(schedule_);
  }

 private:
  struct Requirement {
    std::string later, earlier;
    bool on_start;
    std::uint32_t line;
  };

  // Without comments, and with each brace and colon a word of its own.
  std::string spaced(std::string_view line) {
    std::string text;
    for (std::size_t at = 0; at < line.size(); ++at) {
      if (line.substr(at, 2) == (in_comment_ ? "*/" : "/*")) {
        in_comment_ = !in_comment_;
        text += ' ';
        ++at;
      } else if (!in_comment_) {
        if (line.substr(at, 2) == "//") break;
        const bool is_mark = line[at] == '{' || line[at] == '}' || line[at] == ':';
        text += is_mark ? std::string{' ', line[at], ' '} : std::string(1, line[at]);
      }
    }
    return text;
  }

  std::string_view next(std::string_view what) {
    if (words_.empty()) throw InputError(fmt::format("the line ends where {} should follow", what));
    return std::exchange(words_, words_.subspan(1)).front();
  }

  bool accept(std::string_view keyword) {
    const bool is_next = !words_.empty() && lowered(words_.front()) == keyword;
    if (is_next) words_ = words_.subspan(1);
    return is_next;
  }

  // An operation needs no spaces between its numbers and keywords, and ATLAHS writes "cpu 1nic 0".
  bool accept_before_number(std::string_view keyword) {
    if (accept(keyword)) return true;
    if (words_.empty() || !lowered(words_.front()).starts_with(keyword)) return false;
    const std::string_view rest = words_.front().substr(keyword.size());
    if (!is_digit(rest.front()) && rest.front() != '-') return false;
    words_.front() = rest;
    return true;
  }

  std::string_view next_number(std::string_view what) {
    const std::string word = words_.empty() ? "" : lowered(words_.front());
    const std::size_t end = std::min({word.find("tag"), word.find("cpu"), word.find("nic")});
    if (end == 0 || end == std::string::npos) return next(what);
    return std::exchange(words_.front(), words_.front().substr(end)).substr(0, end);
  }

  static bool is_any(std::string_view number) { return number == "-1" || number == kUnsignedAny; }

  std::uint32_t read_cpu() {
    if (!accept_before_number("cpu")) return 0;
    return std::min<std::uint64_t>(parse_count(next_number("a number")), Task::kNoQueue - 1);
  }

  void read_statement() {
    if (rank_) return read_in_block();
    if (opening_ && accept("{")) {
      rank_ = std::exchange(opening_, std::nullopt);
    } else if (schedule_.ranks.empty() && accept("num_ranks")) {
      const std::uint64_t ranks = parse_count(next("a number"));
      if (const auto misfit = options_->misfit(ranks)) throw InputError(*misfit);
      schedule_.ranks.resize(ranks);
      has_block_.resize(ranks);
    } else if (!opening_ && !schedule_.ranks.empty() && accept("rank")) {
      opening_ = rank_of(next("a rank"));
      if (has_block_[*opening_]) throw InputError(fmt::format("rank {} has a block already", *opening_));
    } else {
      throw InputError(fmt::format("{} stands where {} should", in_quotes(words_.front()),
                                   opening_                  ? "{"
                                   : schedule_.ranks.empty() ? "num_ranks N"
                                                             : "rank N {"));
    }
  }

  void read_in_block() {
    if (accept("}")) return close_block();
    const std::string second = words_.size() > 1 ? lowered(words_[1]) : "";
    if (second == "requires" || second == "irequires") {
      const std::string later(next("a label"));
      accept(second);
      requirements_.push_back({later, std::string(next("a label")), second == "irequires", input_.line()});
    } else if (second == ":") {
      const std::string label(next("a label"));
      accept(":");
      if (!labels_.emplace(label, read_operation(label)).second)
        throw InputError(fmt::format("the label {} is in use", in_quotes(label)));
    } else {
      read_operation(fmt::format("line {}", input_.line()));
    }
    if (!words_.empty() && words_.front() != "}")
      throw InputError(fmt::format("{} follows a whole statement", in_quotes(words_.front())));
  }

  unsigned rank_of(std::string_view text) const {
    const std::uint64_t rank = parse_count(text);
    if (rank >= schedule_.ranks.size())
      throw InputError(fmt::format("there is no rank {}; num_ranks is {}", rank, schedule_.ranks.size()));
    return static_cast<unsigned>(rank);
  }

  std::uint32_t read_operation(const std::string& label) {
    if (accept_before_number("calc")) {
      const Time duration = parse_time_in(next_number("a time"), kNanosecond);
      return schedule_.add(*rank_, {.queue = read_cpu(), .duration = duration, .label = label});
    }
    const bool sends = accept("send");
    if (!sends && !accept("recv")) {
      throw InputError(fmt::format("{} is no operation; allowed: send, recv, calc, requires, irequires",
                                   in_quotes(next("an operation"))));
    }
    const Action message = read_message(sends);
    const std::uint32_t cpu = read_cpu();
    read_nic();
    return schedule_.add(*rank_, {.holds_queue = false, .queue = cpu, .label = label}, message);
  }

  void read_nic() {
    const std::uint64_t nic = accept_before_number("nic") ? parse_count(next_number("a number")) : 0;
    if (nic_.value_or(nic) != nic) {
      throw InputError(
          fmt::format("rank {} uses nic {} and nic {}, but a rank is one GPU, whose messages share "
                      "all its links; give each GPU a rank of its own, or use one nic",
                      *rank_, *nic_, nic));
    }
    nic_ = nic;
  }

  Action read_message(bool sends) {
    Action action{.kind = sends ? Action::Kind::kSend : Action::Kind::kReceive};
    std::string_view size = next("a size");
    const bool has_unit = size.size() > 1 && to_lower(size.back()) == 'b' && is_digit(size[size.size() - 2]);
    if (!has_unit && !accept("b"))
      throw InputError(fmt::format("{} is no size; write bytes, as in 64b", in_quotes(size)));
    action.bytes = parse_count(size.substr(0, size.size() - (has_unit ? 1 : 0)));
    if (action.bytes > options_->memory_bytes)
      throw InputError(fmt::format("{} B is more than gpu.memory_bytes", action.bytes));
    if (!accept_before_number(sends ? "to" : "from"))
      throw InputError(fmt::format("'{}' must follow the size", sends ? "to" : "from"));
    action.is_rendezvous = sends && action.bytes > kLongestEagerSend;
    const std::string_view peer = next_number("a rank");
    action.peer = !sends && is_any(peer) ? Action::kAnyRank : rank_of(peer);
    if (accept_before_number("tag")) {
      const std::string_view tag = next_number("a tag");
      action.tag = !sends && is_any(tag) ? Action::kAnyTag : std::min(parse_count(tag), Action::kAnyTag - 1);
    }
    has_wildcards_ = has_wildcards_ || action.is_wildcard();
    return action;
  }

  void close_block() {
    for (const Requirement& each : requirements_) {
      for (const std::string& label : {each.later, each.earlier}) {
        if (labels_.contains(label)) continue;
        culprit_line_ = each.line;
        throw InputError(fmt::format("rank {} has no label {}", *rank_, in_quotes(label)));
      }
      schedule_.depend(*rank_, {labels_[each.earlier], labels_[each.later], each.on_start});
    }
    has_block_[*std::exchange(rank_, std::nullopt)] = true;
    requirements_.clear();
    labels_.clear();
    nic_.reset();
  }

  LineReader input_;
  const ScheduleOptions* options_;
  Schedule schedule_;
  std::span<std::string_view> words_;  // the rest of the line
  bool in_comment_ = false;
  std::optional<unsigned> opening_;  // a rank whose brace is yet to come
  std::optional<unsigned> rank_;
  std::vector<bool> has_block_;
  std::map<std::string, std::uint32_t> labels_;
  std::vector<Requirement> requirements_;
  std::optional<std::uint32_t> culprit_line_;
  std::optional<std::uint64_t> nic_;  // of the rank's messages so far
  bool has_wildcards_ = false;
};

}  // namespace

Schedule read_goal(const std::string& path, const ScheduleOptions& options) {
  return GoalReader(path, options).read();
}

}  // namespace flitwise
