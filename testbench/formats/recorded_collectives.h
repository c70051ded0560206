#pragma once

#include <map>
#include <set>

#include "testbench/formats/process_groups.h"
#include "testbench/formats/remarks.h"
#include "testbench/formats/schedule_readers.h"

namespace flitwise {

// Joins what each rank of a trace records of a collective into one call. Each function throws an
// InputError.
class RecordedCollectives {
 public:
  // A collective as one rank records it. Until it is joined with the others', its Action::tag is its place
  // among these.
  struct Recorded {
    CollectiveKind kind;
    std::optional<std::string> group;  // by default, ProcessGroups::kDefault
    std::optional<std::int64_t> root{};
    bool is_whole = false;  // its size is that of the whole vector, and not of the rank's input
    std::optional<TokenCall> tokens{};
    std::vector<std::uint64_t> splits{};  // the bytes of an all-to-all for each member, if they differ
  };

  RecordedCollectives(Schedule& schedule, const ScheduleOptions& options, Remarks& remarks)
      : schedule_(schedule), options_(&options), remarks_(&remarks) {}

  void read_groups(const std::string& path) { groups_.read_file(path); }
  // Returns false if the text defines no groups.
  bool read_metadata(std::string_view values);
  void define_group(const std::string& name, const std::vector<std::uint64_t>& ranks) {
    groups_.define(name, ranks);
  }
  Action add(Recorded recorded, std::uint64_t bytes, const std::string& label);
  // Once all ranks have their tasks. The file at `groups_path` is read only if a group needs it.
  void join_all(const std::string& groups_path = {});

 private:
  struct Joined {
    unsigned rank;  // the first member that has it
    std::uint32_t task;
    std::vector<unsigned> members{};
    std::vector<const Action*> inputs{};  // by position in the group
    bool is_whole = false;
  };

  void read_missing_groups(const std::string& path);
  void require_one_group() const;
  void join_collectives(unsigned rank);
  void join(unsigned rank, Action& action, GroupId group, std::size_t place);
  void split_inputs(CollectiveCall& call, const Joined& joined);
  void size_collectives();

  Schedule& schedule_;
  const ScheduleOptions* options_;
  Remarks* remarks_;
  ProcessGroups groups_{schedule_};
  std::set<std::string> named_groups_;  // by collectives
  // With --replicate: the groups that the file uses, and the ranks that they had when it was recorded.
  std::set<std::string> merged_groups_;
  std::map<std::string, std::vector<std::uint64_t>> recorded_ranks_{{ProcessGroups::kDefault, {}}};
  std::vector<Recorded> recorded_;
  std::map<std::pair<GroupId, std::size_t>, std::size_t> places_;  // in joined_, by group and turn
  std::vector<Joined> joined_;                                     // as Schedule::collectives
};

}  // namespace flitwise
