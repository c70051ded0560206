// The XML algorithms of MSCCL and RCCL.
#include <fmt/format.h>

#include <pugixml.hpp>
#include <set>

#include "models/base/check.h"
#include "testbench/formats/dry_run.h"
#include "testbench/formats/line_reader.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/schedule_readers.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::size_t kLargestXml = 1 << 25;
constexpr std::ptrdiff_t kMostXmlTags = 1 << 19;
constexpr std::int64_t kMostChunks = 1 << 24;

struct StepType {
  std::string_view name;
  bool receives, sends, reads, writes;
};
constexpr std::array<StepType, 9> kStepTypes{{{"s", false, true, true, false},
                                              {"r", true, false, false, true},
                                              {"rcs", true, true, false, true},
                                              {"rrs", true, true, true, false},
                                              {"rrc", true, false, true, true},
                                              {"rrcs", true, true, true, true},
                                              {"cpy", false, false, true, true},
                                              {"re", false, false, true, true},
                                              {"nop", false, false, false, false}}};

class MscclReader {
 public:
  MscclReader(const std::string& path, const ScheduleOptions& options)
      : input_(path), options_(&options), text_(input_.rest(kLargestXml)) {}

  Schedule read() && {
    if (std::ranges::count(text_, '<') > kMostXmlTags)
      throw InputError(fmt::format("{}: has more than the limit of {} tags", input_.name(), kMostXmlTags));
    pugi::xml_document document;
    if (const auto parsed =
            document.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
        !parsed)
      input_.refuse(line_at(parsed.offset), fmt::format("is not XML: {}", parsed.description()));
    if (!document.child("algo"))
      throw UnknownFormat(fmt::format("{}: is XML without the <algo> of MSCCL", input_.name()));
    const std::vector<pugi::xml_node> roots = children(document, "algo");
    if (roots.size() != 1) refuse(roots.back(), "a file holds one algorithm");
    schedule_.name = input_.name();
    schedule_.inputs.emplace_back(input_.name(), input_.finish_hash());
    read_header(roots.front());
    const std::vector<pugi::xml_node> gpus = numbered(roots.front(), "gpu", "id");
    if (gpus.size() != schedule_.ranks.size())
      refuse(roots.front(),
             fmt::format("ngpus is {}, but there is {} <gpu> with id {}", schedule_.ranks.size(),
                         gpus.size() < schedule_.ranks.size() ? "no" : "a",
                         std::min(gpus.size(), schedule_.ranks.size())));
    for (unsigned rank = 0; rank < gpus.size(); ++rank) {
      read_gpu(gpus[rank], rank);
      schedule_.add(rank, {.label = roots.front().attribute("name").as_string("algo")},
                    {.kind = Action::Kind::kAlgorithm});
    }
    dry_run_steps();
    return std::move(schedule_);
  }

 private:
  using ThreadBlock = StepAlgorithm::ThreadBlock;

  std::uint32_t line_at(std::ptrdiff_t offset) const {
    return 1 + std::count(text_.begin(),
                          text_.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_)), '\n');
  }

  [[noreturn]] void refuse(pugi::xml_node node, std::string_view problem) const {
    input_.refuse(line_at(node.offset_debug()), problem);
  }

  std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) const {
    std::vector<pugi::xml_node> nodes(parent.begin(), parent.end());
    for (const pugi::xml_node node : nodes) {
      if (node.name() != name)
        refuse(node, fmt::format("{} stands where <{}> should",
                                 in_quotes(*node.name() != 0 ? node.name() : trimmed(node.value())), name));
    }
    return nodes;
  }

  // In the order of their numbers, which run from 0 without a gap.
  std::vector<pugi::xml_node> numbered(pugi::xml_node parent, std::string_view name, const char* key) const {
    std::vector<std::pair<std::int64_t, pugi::xml_node>> by_number;
    for (const pugi::xml_node node : children(parent, name))
      by_number.emplace_back(number(node, key, 0, kMostChunks), node);
    std::ranges::stable_sort(by_number, {}, [](const auto& each) { return each.first; });
    std::vector<pugi::xml_node> nodes;
    for (std::int64_t index = 0; const auto& [found, node] : by_number) {
      nodes.push_back(node);
      if (found < index) refuse(node, fmt::format("a second <{}> has {} {}", name, key, found));
      if (found > index++) refuse(node, fmt::format("there is no <{}> with {} {}", name, key, index - 1));
    }
    return nodes;
  }

  std::string word(pugi::xml_node node, const char* key) const {
    if (!node.attribute(key)) refuse(node, fmt::format("<{}> lacks {}", node.name(), key));
    const pugi::xml_attribute first = node.attribute(key);
    for (auto other = first.next_attribute(); !other.empty(); other = other.next_attribute()) {
      if (std::string_view(other.name()) == key) refuse(node, fmt::format("{} is given twice", key));
    }
    return lowered(trimmed(first.value()));
  }

  std::int64_t number(pugi::xml_node node, const char* key, std::int64_t least, std::int64_t most) const {
    const std::string text = word(node, key);
    std::int64_t value = -1;
    try {
      if (text != "-1")
        value = static_cast<std::int64_t>(std::min<std::uint64_t>(parse_count(text), INT64_MAX));
    } catch (const InputError& error) {
      refuse(node, fmt::format("{}: {}", key, error.what()));
    }
    if (value < least || value > most)
      refuse(node, fmt::format("{}: {} is outside {} to {}", key, in_quotes(text), least, most));
    return value;
  }

  void read_header(pugi::xml_node algo) {
    StepAlgorithm& algorithm = schedule_.algorithm;
    const std::int64_t ranks = number(algo, "ngpus", 0, INT64_MAX);
    if (const auto misfit = options_->misfit(ranks)) refuse(algo, *misfit);
    schedule_.ranks.resize(ranks);
    if (!algo.attribute("nthreads").empty())
      refuse(algo,
             "nthreads is not modelled; remove it, and set a thread block's rate with "
             "collective.channel_gbyte_per_s");
    const auto* const protocol = std::ranges::find(kProtocolNames, word(algo, "proto"));
    if (protocol == kProtocolNames.end())
      refuse(algo, fmt::format("proto: {} is not Simple, LL or LL128", in_quotes(word(algo, "proto"))));
    algorithm.protocol = static_cast<Protocol>(protocol - kProtocolNames.begin());

    const std::uint64_t bytes = options_->buffer_bytes;
    const std::uint64_t chunks = number(algo, "nchunksperloop", 1, kMostChunks);
    if (bytes == 0)
      schedule_.refuse(
          "an algorithm has no size of its own; give its buffer's with --bytes, such as --bytes 1M");
    if (bytes < chunks)
      refuse(algo, fmt::format("--bytes {} is less than a byte for each of the {} chunks", bytes, chunks));
    algorithm.chunk_bytes = bytes / chunks;
    if (bytes % chunks != 0)
      schedule_.notes.push_back(fmt::format("--bytes {} is rounded down to {}, for {} equal chunks", bytes,
                                            bytes / chunks * chunks, chunks));
    const std::uint64_t least = algo.attribute("minBytes").as_ullong();
    const std::uint64_t most = algo.attribute("maxBytes").as_ullong();
    if (bytes < least || (most != 0 && bytes > most))
      schedule_.notes.push_back(fmt::format("{}: a library would use this algorithm only from {} to {} B",
                                            schedule_.name, least, most));
  }

  void read_gpu(pugi::xml_node gpu, unsigned rank) {
    std::vector<ThreadBlock>& blocks = schedule_.algorithm.ranks.emplace_back();
    const std::vector<pugi::xml_node> nodes = numbered(gpu, "tb", "id");
    std::vector<std::vector<pugi::xml_node>> steps;
    for (const pugi::xml_node node : nodes) steps.push_back(numbered(node, "step", "s"));
    std::set<std::tuple<std::string_view, int, unsigned>> connections;
    for (const pugi::xml_node node : nodes) {
      const auto channel = static_cast<unsigned>(number(node, "chan", 0, kMostConnections - 1));
      const auto peer = [&](const char* key) {
        const auto other = static_cast<int>(number(node, key, -1, std::ssize(schedule_.ranks) - 1));
        if (other == static_cast<int>(rank))
          refuse(node, fmt::format("{}: a rank cannot be its own peer", key));
        if (other >= 0 && !connections.emplace(key, other, channel).second)
          refuse(node, fmt::format("another <tb> also has {} {} on chan {}", key, other, channel));
        return other;
      };
      ThreadBlock block{.sends_to = peer("send"), .receives_from = peer("recv"), .channel = channel};
      for (const pugi::xml_node step : steps[blocks.size()])
        block.moves.push_back(read_step(step, block, steps));
      blocks.push_back(std::move(block));
    }
  }

  StepAlgorithm::Chunks read_chunks(pugi::xml_node step, const char* buffer_key,
                                    const char* offset_key) const {
    const std::string name = word(step, buffer_key);
    const std::size_t buffer = name.size() == 1 ? std::string_view("ios").find(name) : std::string_view::npos;
    if (buffer == std::string_view::npos)
      refuse(step, fmt::format("{}: {} is not i, o or s", buffer_key, in_quotes(name)));
    const std::int64_t first = number(step, offset_key, 0, kMostChunks);
    // An algorithm that works in place gives one of its buffers no size.
    const std::int64_t size = step.parent().parent().attribute((name + "_chunks").c_str()).as_llong();
    if (size > 0 && first + number(step, "cnt", 1, kMostChunks) > size)
      refuse(step, fmt::format("{}: the step reaches beyond {}_chunks, {}", offset_key, name, size));
    return {static_cast<unsigned>(buffer), static_cast<std::uint32_t>(first)};
  }

  StepAlgorithm::Move read_step(pugi::xml_node step, const ThreadBlock& block,
                                const std::vector<std::vector<pugi::xml_node>>& steps) {
    const auto* const type = std::ranges::find(kStepTypes, word(step, "type"), &StepType::name);
    if (type == kStepTypes.end())
      refuse(step, fmt::format("type: {} is not modelled; allowed: s, r, rcs, rrs, rrc, rrcs, cpy, re, nop",
                               in_quotes(word(step, "type"))));
    if ((type->sends && block.sends_to < 0) || (type->receives && block.receives_from < 0))
      refuse(step, fmt::format("a step of type {} needs a peer that its <tb> lacks", type->name));
    StepAlgorithm::Move move{
        .receives = type->receives, .sends = type->sends, .accumulates = type->name == "re"};
    if (type->reads) move.source = read_chunks(step, "srcbuf", "srcoff");
    if (type->writes) move.target = read_chunks(step, "dstbuf", "dstoff");
    if (type->name != "nop") move.chunks = number(step, "cnt", 1, kMostChunks);
    const std::uint32_t last =
        std::max(move.source ? move.source->first : 0, move.target ? move.target->first : 0) + move.chunks;
    if (Wide{last} * schedule_.algorithm.chunk_bytes > options_->memory_bytes)
      refuse(step, "with these --bytes, the step reaches beyond gpu.memory_bytes");
    schedule_.algorithm.most_chunks = std::max(schedule_.algorithm.most_chunks, move.chunks);
    if (const std::int64_t other = number(step, "depid", -1, std::ssize(steps) - 1); other >= 0)
      move.after.emplace(other, number(step, "deps", 0, std::ssize(steps[other]) - 1));
    return move;
  }

  // Each step stands as a receive, then a send, with its channel for a tag.
  void dry_run_steps() const {
    Schedule steps;
    steps.name = schedule_.name;
    steps.ranks.resize(schedule_.ranks.size());
    for (unsigned rank = 0; rank < steps.ranks.size(); ++rank) {
      const std::vector<ThreadBlock>& blocks = schedule_.algorithm.ranks[rank];
      std::vector<std::uint32_t> first_task{0};
      for (const ThreadBlock& block : blocks)
        first_task.push_back(first_task.back() + (2 * block.moves.size()));
      for (std::size_t id = 0; id < blocks.size(); ++id) add_steps(steps, rank, id, first_task);
    }
    dry_run(steps, ReceiveSizes::kInOrder);
  }

  void add_steps(Schedule& steps, unsigned rank, std::size_t id,
                 const std::vector<std::uint32_t>& first_task) const {
    const ThreadBlock& block = schedule_.algorithm.ranks[rank][id];
    for (std::size_t index = 0; const StepAlgorithm::Move& move : block.moves) {
      const Task task{.label = fmt::format("tb {} step {}", id, index)};
      const auto add = [&](bool communicates, Action::Kind kind, int peer) {
        const Action action{kind, static_cast<std::uint32_t>(peer),
                            move.chunks * schedule_.algorithm.chunk_bytes, block.channel};
        return communicates ? steps.add(rank, task, action) : steps.add(rank, task);
      };
      const std::uint32_t first = add(move.receives, Action::Kind::kReceive, block.receives_from);
      steps.depend(rank, {first, add(move.sends, Action::Kind::kSend, block.sends_to)});
      if (index++ != 0) steps.depend(rank, {first - 1, first});
      if (move.after)
        steps.depend(rank, {first_task[move.after->first] + (2 * move.after->second) + 1, first});
    }
  }

  LineReader input_;
  const ScheduleOptions* options_;
  std::string text_;
  Schedule schedule_;
};

}  // namespace

Schedule read_msccl(const std::string& path, const ScheduleOptions& options) {
  return MscclReader(path, options).read();
}

}  // namespace flitwise
