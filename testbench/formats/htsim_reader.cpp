// htsim's connection matrices.
#include <fmt/format.h>

#include <set>

#include "models/base/check.h"
#include "testbench/formats/dry_run.h"
#include "testbench/formats/htsim_triggers.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/schedule_readers.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr double kDefaultPrio = 2'000'000;  // htsim's

class HtsimReader {
 public:
  HtsimReader(const std::string& path, const ScheduleOptions& options)
      : input_(path, Schedule::kMostTasks), options_(&options) {
    schedule_.name = input_.name();
  }

  Schedule read() && {
    while (const auto text = input_.next()) {
      const std::string line = lowered(text->substr(0, text->find('#')));
      const std::vector<std::string_view> words = words_of(line);
      if (words.empty()) input_.pass_over();
      try {
        if (!words.empty()) read_line(words);
      } catch (const InputError& error) {
        input_.refuse(input_.line(), error.what());
      }
    }
    for (const Tally* tally : {&connections_, &trigger_lines_, &failures_}) {
      if (tally->line == 0 || tally->stated == tally->found) continue;
      input_.refuse(tally->line, fmt::format("{}: the header says {}, but the file has {}", tally->keyword,
                                             tally->stated, tally->found));
    }
    triggers_.lower(schedule_, input_);
    schedule_.inputs.emplace_back(input_.name(), input_.finish_hash());
    dry_run(schedule_, ReceiveSizes::kExact);
    return std::move(schedule_);
  }

 private:
  using Words = std::span<const std::string_view>;
  using Attributes = std::map<std::string_view, std::string_view>;
  // A number that the header states, and the lines that it counts.
  struct Tally {
    std::string_view keyword;
    std::uint64_t stated = 0;
    std::uint64_t found = 0;
    std::uint32_t line = 0;  // 0: not stated
  };

  struct Connection {
    unsigned source;
    unsigned destination;
    std::uint32_t queue;
    std::uint32_t line;
  };

  static auto parsed(std::string_view key, std::string_view text, auto parse) {
    try {
      return parse(text);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", key, error.what()));
    }
  }

  void read_line(Words words) {
    for (Tally* tally : {&nodes_, &connections_, &trigger_lines_, &failures_}) {
      if (words[0] == lowered(tally->keyword)) return read_header(*tally, words);
    }
    if (words[0] == "trigger") {
      ++trigger_lines_.found;
      triggers_.define(words, input_.line());
    } else if (words[0] == "failure") {
      throw InputError("a failure names a switch of htsim's own topology; remove it, and use --fault");
    } else if (words[0].find("->") != std::string_view::npos) {
      read_flow(words);
    } else {
      throw InputError(
          fmt::format("{} begins no line of a connection matrix; allowed: Nodes, Connections, Triggers, "
                      "SRC->DST, trigger",
                      in_quotes(words[0])));
    }
  }

  void read_header(Tally& tally, Words words) {
    if (tally.line != 0)
      throw InputError(fmt::format("{} is also given on line {}", tally.keyword, tally.line));
    if (words.size() != 2) throw InputError(fmt::format("{} takes one number", tally.keyword));
    tally.stated = parsed(tally.keyword, words[1], parse_count);
    tally.line = input_.line();
    if (&tally != &nodes_) return;
    if (const auto misfit = options_->misfit(nodes_.stated)) throw InputError("Nodes: " + *misfit);
    schedule_.ranks.resize(nodes_.stated);
  }

  unsigned node(std::string_view key, std::string_view text) const {
    const std::uint64_t number = parsed(key, text, parse_count);
    if (number >= nodes_.stated)
      throw InputError(fmt::format("{}: there is no node {}; Nodes is {}", key, number, nodes_.stated));
    return static_cast<unsigned>(number);
  }

  Time start_time(std::string_view text) const {
    if (options_->start_unit == 0 && parse_real(text) != 0)
      throw InputError("htsim's programs disagree on its unit; state it with --start-unit ps, ns or us");
    return parse_time_in(text, std::max<Time>(options_->start_unit, 1));
  }

  static Attributes read_attributes(Words words) {
    static const std::set<std::string_view> kWithValue{
        "size", "start", "id", "prio", "trigger", "send_done_trigger", "recv_done_trigger"};
    Attributes given;
    for (std::size_t next = 0; next < words.size();) {
      const std::string_view key = words[next++];
      // htsim reads addon and never uses it, and takes msg with or without a number.
      const bool has_value =
          kWithValue.contains(key) || (key == "msg" && next < words.size() && is_digit(words[next][0]));
      if (!has_value && key != "addon" && key != "msg")
        throw InputError(fmt::format("unknown word {}; allowed: {}, addon, msg", in_quotes(key),
                                     fmt::join(kWithValue, ", ")));
      if (has_value && next == words.size())
        throw InputError(fmt::format("{} lacks a value", in_quotes(key)));
      if (!given.emplace(key, has_value ? words[next++] : "").second)
        throw InputError(fmt::format("{} is given twice", key));
    }
    return given;
  }

  // A receiver of htsim serves its flows by their prio.
  void require_one_prio(unsigned destination, double prio) {
    const auto& [first, line] = prios_.try_emplace(destination, prio, input_.line()).first->second;
    if (first == prio) return;
    throw InputError(
        fmt::format("prio: differs from that of line {}, which also goes to node {}, and priorities "
                    "are not modelled; remove prio to have the flows share the links",
                    line, destination));
  }

  // The messages of one id take turns on one connection.
  std::uint32_t queue_of(std::uint64_t id, unsigned source, unsigned destination) {
    const Connection fresh{source, destination, static_cast<std::uint32_t>(by_id_.size()), input_.line()};
    const Connection& connection = by_id_.try_emplace(id, fresh).first->second;
    if (connection.source != source || connection.destination != destination)
      throw InputError(fmt::format("msg: id {} joins other nodes on line {}", id, connection.line));
    return connection.queue;
  }

  void read_flow(Words words) {
    if (nodes_.line == 0 || connections_.line == 0)
      throw InputError("a flow before the lines Nodes N and Connections C");
    const std::size_t arrow = words[0].find("->");
    const unsigned source = node("source", words[0].substr(0, arrow));
    Action put{.kind = Action::Kind::kPut, .peer = node("destination", words[0].substr(arrow + 2))};
    Attributes given = read_attributes(words.subspan(1));
    const auto count = [&](std::string_view key) { return parsed(key, given[key], parse_count); };
    if (given.contains("size")) put.bytes = count("size");
    if (put.bytes == 0) throw InputError("size: a flow needs a size of at least 1");
    if (put.bytes > options_->memory_bytes)
      throw InputError(fmt::format("size: {} is more than gpu.memory_bytes", put.bytes));
    if (!given.contains("start") && !given.contains("trigger"))
      throw InputError("start: a flow needs a start time or a trigger");

    ++connections_.found;
    Task task{.label = std::to_string(given.contains("id") ? count("id") : connections_.found)};
    if (given.contains("msg") && given.contains("id")) {
      task.queue = queue_of(count("id"), source, put.peer);
      if (!given["msg"].empty()) task.label += fmt::format(".{}", count("msg"));
    }
    require_one_prio(put.peer,
                     given.contains("prio") ? parsed("prio", given["prio"], parse_real) : kDefaultPrio);
    if (given.contains("start"))
      task.earliest =
          parsed("start", given["start"], [&](std::string_view text) { return start_time(text); });
    const HtsimTriggers::Flow flow{source, schedule_.add(source, std::move(task), put), input_.line()};
    if (given.contains("trigger")) triggers_.add_waiter(count("trigger"), flow);
    for (const std::string_view key : {"send_done_trigger", "recv_done_trigger"}) {
      if (given.contains(key)) triggers_.add_firer(count(key), flow);
    }
  }

  LineReader input_;
  const ScheduleOptions* options_;
  Schedule schedule_;
  Tally nodes_{"Nodes"};
  Tally connections_{"Connections"};
  Tally trigger_lines_{"Triggers"};
  Tally failures_{"Failures"};
  HtsimTriggers triggers_;
  std::map<std::uint64_t, Connection> by_id_;
  std::map<unsigned, std::pair<double, std::uint32_t>> prios_;  // by destination, with the line
};

}  // namespace

Schedule read_htsim(const std::string& path, const ScheduleOptions& options) {
  return HtsimReader(path, options).read();
}

}  // namespace flitwise
