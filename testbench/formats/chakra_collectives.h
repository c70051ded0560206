#pragma once

#include <map>
#include <set>

#include "testbench/formats/chakra_file.h"
#include "testbench/formats/process_groups.h"
#include "testbench/formats/remarks.h"
#include "testbench/formats/schedule_readers.h"

namespace flitwise {

// Joins what each rank of a Chakra trace records of a collective into one call. Each function throws an
// InputError.
class ChakraCollectives {
 public:
  ChakraCollectives(Schedule& schedule, const ScheduleOptions& options, Remarks& remarks)
      : schedule_(schedule), options_(&options), remarks_(&remarks) {}

  void read_groups(const std::string& path) { groups_.read_file(path); }
  // Returns false if the text defines no groups.
  bool read_metadata(std::string_view values);
  Action read(const ChakraNode& node, const std::string& label);
  // Once all ranks have their tasks. The file at `groups_path` is read only if a group needs it.
  void join_all(const std::string& groups_path);

 private:
  // A collective as one rank records it. Until it is joined with the others', its Action::tag is its place
  // here.
  struct Recorded {
    CollectiveKind kind;
    std::string group;
    std::optional<std::int64_t> root;
  };
  struct Joined {
    unsigned rank;  // the first member that has it
    std::uint32_t task;
    std::vector<unsigned> members{};
    std::vector<std::uint64_t> inputs{};  // by position in the group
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
