#include "testbench/formats/recorded_collectives.h"

#include <fmt/format.h>

#include <filesystem>

#include "models/base/check.h"
#include "testbench/formats/dry_run.h"
#include "testbench/formats/text.h"

namespace flitwise {

bool RecordedCollectives::read_metadata(std::string_view values) {
  if (options_->copies == 0) return groups_.read_metadata(values);
  const std::optional<NamedRanks> groups = parse_group_metadata(values);
  if (!groups) return false;
  for (const auto& [name, ranks] : *groups) recorded_ranks_[name] = ranks;
  return true;
}

void RecordedCollectives::join_all(const std::string& groups_path) {
  read_missing_groups(groups_path);
  require_one_group();
  for (unsigned rank = 0; rank < schedule_.ranks.size(); ++rank) join_collectives(rank);
  size_collectives();
}

// The copies of --replicate are one group, which can stand only for groups of the same ranks.
void RecordedCollectives::require_one_group() const {
  for (const std::string& name : merged_groups_) {
    const std::string& first = *merged_groups_.begin();
    if (name == first || (recorded_ranks_.contains(name) && recorded_ranks_.contains(first) &&
                          recorded_ranks_.at(name) == recorded_ranks_.at(first)))
      continue;
    schedule_.refuse(
        fmt::format("--replicate would merge the process groups {} and {}, which may have "
                    "different ranks; run the files of all ranks",
                    in_quotes(first), in_quotes(name)));
  }
}

// STAGE writes its groups to a file of their own.
void RecordedCollectives::read_missing_groups(const std::string& path) {
  std::error_code ignored;
  if (!options_->groups_path.empty() || options_->copies != 0 ||
      std::ranges::all_of(named_groups_, [&](const std::string& name) { return groups_.defines(name); }) ||
      !std::filesystem::exists(path, ignored))
    return;
  groups_.read_file(path);
  schedule_.notes.push_back(fmt::format("{}: the process groups are those of {}", schedule_.name, path));
}

Action RecordedCollectives::add(Recorded recorded, std::uint64_t bytes, const std::string& label) {
  if (recorded.group && !recorded.group->empty()) named_groups_.insert(*recorded.group);
  const std::string group = *(recorded.group = recorded.group.value_or(ProcessGroups::kDefault));
  if (options_->copies != 0) {
    if (!group.empty() && group != ProcessGroups::kDefault)
      remarks_->add("collectives name a process group, and run over all copies", label);
    merged_groups_.insert(group.empty() ? ProcessGroups::kDefault : group);
    recorded = {recorded.kind, ProcessGroups::kDefault, std::nullopt};
  }
  recorded_.push_back(std::move(recorded));
  return {.kind = Action::Kind::kCollective,
          .bytes = bytes,
          .tag = recorded_.size() - 1,
          .name = ~std::uint64_t{0}};
}

// A group's k-th collective is the k-th of each member. As on a stream, they run one after the other.
void RecordedCollectives::join_collectives(unsigned rank) {
  std::map<GroupId, std::vector<std::uint32_t>> own;
  for (const std::uint32_t task : dependency_order(schedule_, rank)) {
    const Task& work = schedule_.ranks[rank].tasks[task];
    if (!work.communicates() || schedule_.actions[work.subject].kind != Action::Kind::kCollective) continue;
    Action& action = schedule_.actions[work.subject];
    try {
      const GroupId group = groups_.find(*recorded_[action.tag].group, rank);
      std::vector<std::uint32_t>& earlier = own[group];
      const auto [entry, is_new] = places_.try_emplace({group, earlier.size()}, joined_.size());
      if (is_new) joined_.push_back({rank, task});
      join(rank, action, group, entry->second);
      if (!earlier.empty()) schedule_.depend(rank, {earlier.back(), task});
      earlier.push_back(task);
    } catch (const InputError& error) {
      schedule_.refuse(fmt::format("{}: {}", schedule_.describe(rank, task), error.what()));
    }
  }
}

void RecordedCollectives::join(unsigned rank, Action& action, GroupId group, std::size_t place) {
  const Recorded& recorded = recorded_[action.tag];
  const std::vector<GpuId>& members = schedule_.groups[group];
  const auto position = [&](std::int64_t wanted) {
    const auto found = std::ranges::find(members, wanted);
    if (found == members.end())
      throw InputError(fmt::format("rank {} is not in the group {}", wanted, in_quotes(*recorded.group)));
    return static_cast<unsigned>(found - members.begin());
  };
  const unsigned root = has_root(recorded.kind) && recorded.root ? position(*recorded.root) : 0;
  if (place == schedule_.collectives.size())
    schedule_.collectives.push_back({recorded.kind, action.bytes, group, root, {}, recorded.tokens});
  joined_[place].is_whole = recorded.is_whole;
  CollectiveCall& call = schedule_.collectives[place];
  // Only the root of the first two has an input.
  const bool sizes_may_differ = call.kind == CollectiveKind::kScatter ||
                                call.kind == CollectiveKind::kBroadcast ||
                                call.kind == CollectiveKind::kAlltoall;
  if (call.kind != recorded.kind || call.root != root || call.tokens != recorded.tokens ||
      (call.bytes != action.bytes && (recorded.is_whole || !sizes_may_differ))) {
    throw InputError(
        fmt::format("as {} of {} B, it differs in kind, size or root from its counterpart, {} of {} B",
                    recorded.tokens ? recorded.tokens->name() : name_of(recorded.kind), action.bytes,
                    schedule_.describe(joined_[place].rank, joined_[place].task), call.bytes));
  }
  call.bytes = std::max(call.bytes, action.bytes);
  action.name = place;
  joined_[place].members.push_back(rank);
  if (call.kind != CollectiveKind::kAlltoall) return;
  joined_[place].inputs.resize(members.size());
  joined_[place].inputs[position(rank)] = &action;
}

// Without sizes by peer, a rank's input is split evenly.
void RecordedCollectives::split_inputs(CollectiveCall& call, const Joined& joined) {
  const std::size_t ranks = joined.inputs.size();
  call.kind = CollectiveKind::kAlltoallv;
  bool guesses = false;
  for (const Action* const input : joined.inputs) {
    const std::vector<std::uint64_t>& splits = recorded_[input->tag].splits;
    call.blocks.push_back(splits.empty() ? std::vector{ceil_div<std::uint64_t>(input->bytes, ranks)}
                                         : splits);
    guesses = guesses || splits.empty();
  }
  call.bytes = ceil_div<std::uint64_t>(call.bytes, ranks) * ranks;
  if (guesses) {
    remarks_->add("all-to-alls differ in size between ranks, and each rank's input is split evenly",
                  schedule_.ranks[joined.rank].tasks[joined.task].label);
  }
}

void RecordedCollectives::size_collectives() {
  for (std::size_t place = 0; place < joined_.size(); ++place) {
    CollectiveCall& call = schedule_.collectives[place];
    const auto& [rank, task, present, inputs, is_whole] = joined_[place];
    const std::vector<GpuId>& members = schedule_.groups[call.group];
    for (const GpuId member : members) {
      if (!std::ranges::binary_search(present, member))
        schedule_.refuse(
            fmt::format("{} has no counterpart in rank {}{}", schedule_.describe(rank, task), member,
                        is_whole ? "; a row with an empty src stands for all of its group" : ""));
    }
    if (!is_whole && (call.kind == CollectiveKind::kAllGather || call.kind == CollectiveKind::kGather))
      call.bytes *= members.size();
    if (call.bytes > options_->memory_bytes)
      schedule_.refuse(schedule_.describe(rank, task) + " has an output larger than gpu.memory_bytes");
    const auto is_uneven = [&](const Action* input) {
      return input->bytes != call.bytes || !recorded_[input->tag].splits.empty();
    };
    if (std::ranges::any_of(inputs, is_uneven)) split_inputs(call, joined_[place]);
    if (!has_blocks(call.kind) || call.bytes % members.size() == 0) continue;
    call.bytes = ceil_div<std::uint64_t>(call.bytes, members.size()) * members.size();
    remarks_->add("collectives are padded to an equal block for each rank",
                  schedule_.ranks[rank].tasks[task].label);
  }
}

}  // namespace flitwise
