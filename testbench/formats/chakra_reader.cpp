// Lowers the nodes of a Chakra trace into a schedule.
#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <filesystem>

#include "models/base/check.h"
#include "testbench/formats/chakra_file.h"
#include "testbench/formats/chakra_streams.h"
#include "testbench/formats/dry_run.h"
#include "testbench/formats/process_groups.h"
#include "testbench/formats/recorded_collectives.h"
#include "testbench/formats/schedule_readers.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

using NodeType = ChakraNode::Type;

// By comm_type. A barrier, the last, is an all-reduce of one element.
constexpr std::array kChakraCollectives{CollectiveKind::kAllReduce,     CollectiveKind::kReduce,
                                        CollectiveKind::kAllGather,     CollectiveKind::kGather,
                                        CollectiveKind::kScatter,       CollectiveKind::kBroadcast,
                                        CollectiveKind::kAlltoall,      CollectiveKind::kReduceScatter,
                                        CollectiveKind::kReduceScatter, CollectiveKind::kAllReduce};
constexpr std::uint64_t kBarrierBytes = 4;

constexpr std::size_t kMostNeeds = 1 << 20;  // of one node

std::vector<std::string> rank_paths(const std::string& path, const ScheduleOptions& options) {
  std::error_code ignored;
  const bool is_file = path == "-" || (std::filesystem::exists(path, ignored) &&
                                       !std::filesystem::is_directory(path, ignored));
  if (is_file && options.copies != 0) return {path};
  const std::map<std::uint64_t, std::string> files = find_chakra_files(path);
  if (!is_file && plain_name(path).ends_with(".et") && !std::filesystem::is_directory(path, ignored))
    return {path};
  if (files.empty() && is_file)
    throw InputError(
        fmt::format("{}: its name gives no rank; name the files PREFIX.RANK.et, or run this one as N ranks "
                    "with --replicate N",
                    path));
  if (files.empty()) throw UnknownFormat(fmt::format("{}: there are no files named PREFIX.RANK.et", path));
  if (options.copies != 0 && files.size() > 1)
    throw InputError(
        fmt::format("--replicate runs one file as every rank, and {} has {}; name one", path, files.size()));
  std::vector<std::string> paths;
  for (const auto& [rank, name] : files) {
    if (rank != paths.size() && options.copies == 0)
      throw InputError(
          fmt::format("{}: the file of rank {} is missing, though there is {}", path, paths.size(), name));
    paths.push_back(name);
  }
  return paths;
}

// Counting is much quicker than reading, so a trace with too many nodes is refused at once.
std::uint64_t count_nodes_ahead(const std::vector<std::string>& paths) {
  std::uint64_t nodes = 0;
  for (const std::string& path : paths) {
    if (nodes <= Schedule::kMostTasks && most_unpacked_bytes(path) != 0)
      nodes += ChakraFile(path).count_nodes(Schedule::kMostTasks - nodes);
  }
  return nodes;
}

class ChakraReader {
 public:
  ChakraReader(const std::string& path, const ScheduleOptions& options)
      : options_(&options), paths_(rank_paths(path, options)) {
    schedule_.name = path;
    schedule_.launches_messages = true;
    const std::size_t ranks = options.copies != 0 ? options.copies : paths_.size();
    if (const auto misfit = options.misfit(ranks)) schedule_.refuse(*misfit);
    schedule_.ranks.resize(ranks);
    if (!options.groups_path.empty()) collectives_.read_groups(options.groups_path);
  }

  Schedule read() && {
    schedule_.require_room(count_nodes_ahead(paths_) * std::max(1U, options_->copies));
    for (unsigned rank = 0; rank < paths_.size(); ++rank) read_rank(rank);
    if (schedule_.ranks.size() == 1)
      schedule_.refuse(
          "has one rank, and so no traffic: the other ranks' files are missing. To run this one as N ranks, "
          "give --replicate N");
    for (unsigned rank = paths_.size(); rank < schedule_.ranks.size(); ++rank) copy_first_rank(rank);
    collectives_.join_all(groups_beside(paths_.front()));
    remarks_.add_notes(schedule_);
    dry_run(schedule_, ReceiveSizes::kExact);
    return std::move(schedule_);
  }

 private:
  struct Need {
    std::uint64_t earlier;  // a node's id
    std::uint32_t task;
    bool is_control;
  };

  void read_rank(unsigned rank) {
    ChakraFile file(paths_[rank]);
    boost::unordered_flat_map<std::uint64_t, std::uint32_t> tasks;
    std::vector<Need> needs;
    std::vector<std::optional<std::int64_t>> streams;
    bool is_from_pytorch = false;
    priority_.reset();
    while (const std::optional<ChakraNode> node = file.next()) {
      const std::string label = fmt::format("{} {}", node->id, node->name.substr(0, 40));
      try {
        const std::uint32_t task = add_node(rank, *node, label);
        if (!tasks.emplace(node->id, task).second) throw InputError("an earlier node has this id");
        const bool is_on_gpu = schedule_.ranks[rank].tasks[task].kind != Task::Kind::kHost;
        streams.push_back(is_on_gpu ? node->number("stream") : std::nullopt);
        add_needs(*node, task, needs);
        is_from_pytorch = is_from_pytorch || node->attributes.contains("rf_id");
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}: node {}: {}", file.input().name(), in_quotes(label), error.what()));
      }
    }
    // PyTorch's converter puts the caller in ctrl_deps, and has made data_deps of the order of calls.
    if (is_from_pytorch) std::erase_if(needs, [](const Need& need) { return need.is_control; });
    Program& program = schedule_.ranks[rank];
    for (const auto& [earlier, task, is_control] : needs) {
      if (const auto found = tasks.find(earlier); found != tasks.end()) {
        schedule_.depend(rank, {found->second, task});
      } else if (is_control) {
        remarks_.add("ctrl_deps name a node that the file lacks, and are skipped", program.tasks[task].label);
      } else {
        schedule_.refuse(fmt::format("{} depends on node {}, which {} lacks", schedule_.describe(rank, task),
                                     earlier, paths_[rank]));
      }
    }
    program.orders_streams = has_edges_between_streams(program, streams);
    if (!program.orders_streams)
      remarks_.add(
          "files have no dependency between computation and communication on different streams, so exposed "
          "communication is unknown, and the times are lower bounds",
          std::filesystem::path(paths_[rank]).filename());
    order_streams(schedule_, rank, streams);
    schedule_.inputs.emplace_back(file.input().name(), file.input().finish_hash());
  }

  static void add_needs(const ChakraNode& node, std::uint32_t task, std::vector<Need>& needs) {
    if (node.data_deps.size() + node.ctrl_deps.size() > kMostNeeds)
      throw InputError(fmt::format("it has more than the limit of {} dependencies", kMostNeeds));
    for (const std::uint64_t earlier : node.data_deps) needs.push_back({earlier, task, false});
    for (const std::uint64_t earlier : node.ctrl_deps) needs.push_back({earlier, task, true});
    if (needs.size() > Schedule::kMostDependencies)
      throw InputError("there are more dependencies than the limit");
  }

  std::uint32_t add_node(unsigned rank, const ChakraNode& node, const std::string& label) {
    if (node.type > static_cast<unsigned>(NodeType::kCollective))
      throw InputError(fmt::format("its type, {}, is unknown", node.type));
    if (node.start_us != 0)
      remarks_.add("nodes record a start_time_micros, but start when their dependencies allow", label);
    const auto type = static_cast<NodeType>(node.type);
    const bool is_host = node.number("is_cpu_op").value_or(0) != 0;
    if (type >= NodeType::kSend && !is_host) {
      require_one_priority(node);
      return schedule_.add(
          rank, {.label = label},
          type == NodeType::kCollective ? read_collective(node, label) : read_message(rank, node));
    }
    if (type >= NodeType::kSend)
      remarks_.add("communication nodes are the host's wrappers (is_cpu_op), and only take their time",
                   label);
    if (type == NodeType::kLoad || type == NodeType::kStore)
      remarks_.add("memory nodes only take their recorded time", label);
    if (type == NodeType::kInvalid)
      remarks_.add("nodes have no type, and only take their recorded time", label);
    if (type == NodeType::kMetadata && !collectives_.read_metadata(node.input_values))
      remarks_.add("metadata nodes are skipped", label);
    // Each thread of the host runs one node at a time, and so does each stream of the GPU.
    const std::uint32_t queue =
        queues_.try_emplace({is_host, node.number(is_host ? "tid" : "stream").value_or(0)}, queues_.size())
            .first->second;
    return schedule_.add(
        rank, {.kind = is_host || type < NodeType::kLoad ? Task::Kind::kHost : Task::Kind::kCompute,
               .queue = queue,
               .duration = read_duration(node),
               .label = label});
  }

  // comm_size is a rank's input.
  Action read_collective(const ChakraNode& node, const std::string& label) {
    const std::optional<std::int64_t> type = node.number("comm_type");
    if (!type) throw InputError("it is a collective on the GPU, but has no comm_type");
    if (static_cast<std::uint64_t>(*type) >= kChakraCollectives.size())
      throw InputError(fmt::format("its comm_type, {}, is unknown", *type));
    if (node.leaves_out_a_dimension)
      throw InputError(
          "involved_dim leaves out a dimension of another simulator's topology; use pg_name and --groups");
    const bool is_barrier = *type + 1 == std::ssize(kChakraCollectives);
    return collectives_.add({kChakraCollectives.at(*type), node.group(), node.number("comm_src")},
                            is_barrier ? kBarrierBytes : node.comm_size(options_->memory_bytes), label);
  }

  void require_one_priority(const ChakraNode& node) {
    const std::int64_t priority = node.number("comm_priority").value_or(0);
    if (priority_.value_or(priority) != priority)
      throw InputError(
          fmt::format("its comm_priority is {} and an earlier node's {}, but priorities are not modelled",
                      priority, *priority_));
    priority_ = priority;
  }

  // Without a recorded one, a roofline: the longer of the arithmetic and of touching the tensor.
  Time read_duration(const ChakraNode& node) {
    constexpr std::string_view kTooLong = "it lasts longer than the limit of a run, an hour";
    if (node.duration_us > kLastTime / kMicrosecond) throw InputError(std::string(kTooLong));
    const auto type = static_cast<NodeType>(node.type);
    if (node.duration_us != 0 || type < NodeType::kLoad || type > NodeType::kCompute)
      return static_cast<Time>(node.duration_us) * kMicrosecond;
    const auto operations = static_cast<double>(node.number("num_ops").value_or(0));
    const auto bytes = static_cast<double>(node.number("tensor_size").value_or(0));
    if (operations < 0 || bytes < 0) throw InputError("its num_ops or tensor_size is negative");
    if (type != NodeType::kCompute && bytes != 0)
      throw InputError(
          "it moves its tensor_size to or from a remote memory, which is not modelled; give it a "
          "duration_micros");
    double ns = bytes / options_->memory_gbyte_per_s;
    if (operations != 0) {
      if (options_->tflops == 0)
        throw InputError(
            "it has num_ops and no duration; give what a GPU achieves with --tflops, such as --tflops 500");
      schedule_.uses_tflops = true;
      ns = std::max(ns, operations / options_->tflops / 1e3);
    }
    if (ns > to_ns(kLastTime)) throw InputError(std::string(kTooLong));
    return from_ns(ns);
  }

  Action read_message(unsigned rank, const ChakraNode& node) {
    if (options_->copies != 0)
      throw InputError("--replicate cannot copy a send or a receive, which names its peer");
    const bool sends = node.type == static_cast<unsigned>(NodeType::kSend);
    const auto [own_key, peer_key] =
        sends ? std::pair("comm_src", "comm_dst") : std::pair("comm_dst", "comm_src");
    const std::optional<std::int64_t> peer = node.number(peer_key);
    if (!peer)
      throw InputError(fmt::format(
          "it has no {}, so its peer is unknown; PyTorch's converter does not write one", peer_key));
    if (static_cast<std::uint64_t>(*peer) >= schedule_.ranks.size())
      throw InputError(fmt::format("{} is rank {}, whose file is missing", peer_key, *peer));
    if (node.number(own_key).value_or(rank) != rank)
      throw InputError(fmt::format("{} is {}, in the file of rank {}", own_key, *node.number(own_key), rank));
    const std::string group = node.group().value_or("");
    return {
        .kind = sends ? Action::Kind::kSend : Action::Kind::kReceive,
        .peer = static_cast<std::uint32_t>(*peer),
        .bytes = node.comm_size(options_->memory_bytes),
        .tag = std::min<std::uint64_t>(node.number("comm_tag").value_or(0), Action::kAnyTag - 1),
        .context = contexts_.try_emplace(group.empty() ? ProcessGroups::kDefault : group, contexts_.size())
                       .first->second};
  }

  void copy_first_rank(unsigned rank) {
    schedule_.ranks[rank].orders_streams = schedule_.ranks.front().orders_streams;
    for (const Task& task : schedule_.ranks.front().tasks) {
      if (task.communicates()) {
        schedule_.add(rank, task, Action(schedule_.actions[task.subject]));
      } else {
        schedule_.add(rank, task);
      }
    }
    for (const Dependency& dependency : schedule_.ranks.front().dependencies)
      schedule_.depend(rank, dependency);
  }

  const ScheduleOptions* options_;
  std::vector<std::string> paths_;
  Schedule schedule_;
  Remarks remarks_;
  RecordedCollectives collectives_{schedule_, *options_, remarks_};
  std::map<std::pair<bool, std::int64_t>, std::uint32_t> queues_;
  std::map<std::string, std::uint32_t> contexts_;  // of messages, by process group
  std::optional<std::int64_t> priority_;           // of the rank's communication so far
};

}  // namespace

Schedule read_chakra(const std::string& path, const ScheduleOptions& options) {
  return ChakraReader(path, options).read();
}

}  // namespace flitwise
