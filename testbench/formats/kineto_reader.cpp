// Lowers profiles of PyTorch into a schedule.
#include <fmt/format.h>

#include <filesystem>
#include <numeric>
#include <ranges>

#include "testbench/formats/dry_run.h"
#include "testbench/formats/input_file.h"
#include "testbench/formats/kineto_file.h"
#include "testbench/formats/recorded_collectives.h"

namespace flitwise {
namespace {

// PyTorch's names have such parts as base, intotensor and coalesced around these. Longer ones go first.
CollectiveKind kind_of_call(const std::string& name) {
  using enum CollectiveKind;
  static constexpr auto kParts =
      std::to_array<std::pair<std::string_view, CollectiveKind>>({{"allreduce", kAllReduce},
                                                                  {"barrier", kAllReduce},
                                                                  {"allgather", kAllGather},
                                                                  {"reducescatter", kReduceScatter},
                                                                  {"alltoall", kAlltoall},
                                                                  {"broadcast", kBroadcast},
                                                                  {"reduce", kReduce},
                                                                  {"gather", kGather},
                                                                  {"scatter", kScatter}});
  for (const auto& [part, kind] : kParts) {
    if (name.find(part) != std::string::npos) return kind;
  }
  throw InputError(fmt::format("the call {} is not modelled", in_quotes(name)));
}

class KinetoReader {
 public:
  KinetoReader(const std::string& path, const ScheduleOptions& options) : options_(options) {
    // The copies of one file keep their groups apart.
    options_.copies = 0;
    schedule_.name = path;
    schedule_.launches_messages = true;
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(path, ignored);
    for (const std::string& each : is_folder ? find_kineto_files(path) : std::vector{path})
      files_.emplace_back(each);
    if (files_.empty()) throw UnknownFormat(fmt::format("{}: has no .json or .json.gz files", path));
    if (files_.size() > 1 && options.copies != 0)
      schedule_.refuse(
          fmt::format("--replicate runs one file as every rank, and there are {}; name one", files_.size()));
    files_.size() > 1 ? sort_ranks() : choose_copies(options.copies);
  }

  Schedule read() && {
    for (unsigned rank = 0; rank < schedule_.ranks.size(); ++rank)
      add_rank(rank, files_[files_.size() > 1 ? rank : 0]);
    for (const KinetoFile& file : files_) schedule_.inputs.emplace_back(file.name, file.sha256);
    const KinetoFile::Waits waits = std::ranges::max(files_ | std::views::transform(&KinetoFile::waits));
    if (waits != KinetoFile::Waits::kRecorded) {
      schedule_.notes.push_back(schedule_.name +
                                (waits == KinetoFile::Waits::kInferred
                                     ? ": does not say which stream waits for which, so that is inferred "
                                       "from the host's calls and the recorded times"
                                     : ": records no wait between streams, so exposed communication is "
                                       "unknown, and the times are lower bounds"));
    }
    if (const std::optional<std::string>& kernel = files_.front().own_communication) {
      schedule_.notes.push_back(
          fmt::format("{}: kernels such as {} seem to communicate without NCCL; they keep their recorded "
                      "time, as computation",
                      schedule_.name, in_quotes(*kernel)));
    }
    files_.clear();
    if (schedule_.actions.empty())
      schedule_.refuse("has no NCCL kernel; profile the GPU too, with ProfilerActivity.CUDA");
    collectives_.join_all();
    remarks_.add_notes(schedule_);
    dry_run(schedule_, ReceiveSizes::kExact);
    return std::move(schedule_);
  }

 private:
  void set_ranks(std::uint64_t ranks) {
    if (const auto misfit = options_.misfit(ranks))
      schedule_.refuse(*misfit + (files_.size() == 1 ? ", or give --replicate N" : ""));
    schedule_.ranks.resize(ranks);
  }

  void sort_ranks() {
    std::ranges::stable_sort(files_, {}, &KinetoFile::rank);
    for (std::uint64_t rank = 0; const KinetoFile& file : files_) {
      if (!file.rank)
        schedule_.refuse(fmt::format("{} has no distributedInfo, so its rank is unknown", file.name));
      if (*file.rank < rank)
        schedule_.refuse(fmt::format("{} and {} are both of rank {}; keep the files of one step",
                                     files_[rank - 1].name, file.name, *file.rank));
      if (*file.rank > rank++ || (rank == files_.size() && file.world_size.value_or(rank) > rank))
        schedule_.refuse(fmt::format("the file of rank {} is missing; give all, or name one to stand for all",
                                     *file.rank >= rank ? rank - 1 : rank));
    }
    set_ranks(files_.size());
  }

  void choose_copies(unsigned copies) {
    const std::uint64_t ranks = copies != 0 ? copies : files_.front().world_size.value_or(1);
    if (ranks < 2)
      schedule_.refuse("does not say that it has other ranks; to run it as N ranks, give --replicate N");
    set_ranks(ranks);
    schedule_.require_room(ranks * files_.front().works.size());
    schedule_.notes.push_back(fmt::format("{}: one rank stands for all {}", schedule_.name, ranks));
  }

  // For a copy, the group that lies around its rank as the recorded one does around the file's.
  std::vector<std::uint64_t> group_of(unsigned rank, const KinetoFile& file,
                                      const KinetoFile::Call& call) const {
    const std::uint64_t all = schedule_.ranks.size();
    const std::uint64_t size = call.ranks.size();
    std::vector<std::uint64_t> ranks = call.ranks;
    if (size == 0 && call.group_size.value_or(0) > 0 && call.group_size != file.world_size.value_or(all))
      throw InputError("its process group is not of all ranks, and does not list its own");
    if (size == 0 || (files_.size() == 1 && size == file.world_size.value_or(size))) {
      ranks.resize(all);
      std::iota(ranks.begin(), ranks.end(), 0);
      return ranks;
    }
    if (files_.size() > 1) return ranks;
    const std::uint64_t stride = size > 1 ? ranks[1] - ranks[0] : 1;
    const bool is_even =
        std::ranges::adjacent_find(ranks, [&](auto a, auto b) { return b - a != stride; }) == ranks.end();
    if (!is_even || stride == 0 || stride > all || all % (stride * size) != 0) {
      throw InputError(
          fmt::format("groups like {}, of {} ranks, cannot cover {} ranks; give the files of all ranks",
                      in_quotes(call.group), size, all));
    }
    for (std::uint64_t place = 0; place < size; ++place)
      ranks[place] = rank + ((place - (rank / stride % size)) * stride);
    return ranks;
  }

  // Empty for an even split. A copy sends as much to the member that is as far from it.
  std::vector<std::uint64_t> split_bytes(unsigned rank, const KinetoFile& file, const KinetoFile::Call& call,
                                         const std::vector<std::uint64_t>& ranks) const {
    const Wide sum = std::accumulate(call.splits.begin(), call.splits.end(), Wide{0});
    if (call.splits.size() != ranks.size() || std::ranges::min(call.splits) == std::ranges::max(call.splits))
      return {};
    const auto place_in = [](const std::vector<std::uint64_t>& group, std::uint64_t own) -> std::uint64_t {
      return (group.empty() ? own : std::ranges::find(group, own) - group.begin());
    };
    const std::uint64_t recorded = place_in(call.ranks, file.rank.value_or(0)) % ranks.size();
    const std::uint64_t turn = files_.size() == 1 ? ranks.size() + place_in(ranks, rank) - recorded : 0;
    std::vector<std::uint64_t> bytes(ranks.size());
    for (std::size_t place = 0; place < bytes.size(); ++place)
      bytes[(place + turn) % bytes.size()] =
          static_cast<std::uint64_t>(Wide{call.input_bytes} * call.splits[place] / sum);
    return bytes;
  }

  Action read_call(unsigned rank, const KinetoFile& file, const KinetoFile::Call& call,
                   const std::string& label) {
    if (std::max(call.input_bytes, call.output_bytes) > options_.memory_bytes)
      throw InputError("it is larger than gpu.memory_bytes");
    const std::vector<std::uint64_t> ranks = group_of(rank, file, call);
    const auto [entry, is_new] = groups_.try_emplace({call.group, ranks}, groups_.size());
    const std::string name = fmt::format("{} ({})", call.group, entry->second);
    if (is_new) collectives_.define_group(name, ranks);
    const bool sends = call.name.starts_with("send");
    if (sends || call.name.starts_with("recv")) {
      if (files_.size() == 1 || !call.peer || std::ranges::count(ranks, *call.peer) == 0)
        throw InputError(
            "a send or a receive needs the files of all ranks, from a PyTorch that records its Dst Rank or "
            "Src Rank");
      return {.kind = sends ? Action::Kind::kSend : Action::Kind::kReceive,
              .peer = static_cast<std::uint32_t>(*call.peer),
              .bytes = call.input_bytes,
              .context = entry->second};
    }
    if (call.ranks.empty() && call.group.empty())
      remarks_.add("kernels name no process group, and run over all ranks", label);
    const CollectiveKind kind = kind_of_call(call.name);
    return collectives_.add(
        {.kind = kind,
         .group = name,
         .splits = kind == CollectiveKind::kAlltoall ? split_bytes(rank, file, call, ranks)
                                                     : std::vector<std::uint64_t>()},
        std::max<std::uint64_t>(call.input_bytes, kind == CollectiveKind::kAllReduce ? 4 : 1), label);
  }

  void add_rank(unsigned rank, const KinetoFile& file) {
    schedule_.ranks[rank].orders_streams = file.waits != KinetoFile::Waits::kUnknown;
    schedule_.recorded_ends.push_back(file.span);
    for (std::uint32_t task = 0; const KinetoFile::Work& work : file.works) {
      const std::string label = fmt::format("{} {}", task, work.label);
      if (work.call) {
        try {
          Action action = read_call(rank, file, file.calls[*work.call], label);
          action.recorded = work.duration;
          schedule_.add(rank, {.label = label}, action);
        } catch (const InputError& error) {
          throw InputError(fmt::format("{}: kernel {}: {}", file.name, in_quotes(label), error.what()));
        }
      } else {
        schedule_.add(rank, {.duration = work.duration, .label = label});
      }
      for (const std::uint32_t earlier : work.after) schedule_.depend(rank, {earlier, task});
      ++task;
    }
  }

  ScheduleOptions options_;
  std::vector<KinetoFile> files_;  // by rank, or one for all
  Schedule schedule_;
  Remarks remarks_;
  RecordedCollectives collectives_{schedule_, options_, remarks_};
  std::map<std::pair<std::string, std::vector<std::uint64_t>>, std::uint32_t> groups_;  // by name and ranks
};

}  // namespace

Schedule read_kineto(const std::string& path, const ScheduleOptions& options) {
  return KinetoReader(path, options).read();
}

}  // namespace flitwise
