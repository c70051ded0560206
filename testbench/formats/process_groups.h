#pragma once

#include <map>
#include <string>

#include "testbench/formats/schedule.h"

namespace flitwise {

using NamedRanks = std::vector<std::pair<std::string, std::vector<std::uint64_t>>>;

// What PyTorch puts in a metadata node. Nothing if the text is something else.
std::optional<NamedRanks> parse_group_metadata(std::string_view values);

// The named groups of ranks of a trace. Groups with no rank in common may share a name. Each function
// throws an InputError.
class ProcessGroups {
 public:
  // The group of a collective that names none. Unless it is defined, it has all ranks.
  static constexpr const char* kDefault = "0";

  explicit ProcessGroups(Schedule& schedule) : schedule_(&schedule) {}

  // {"NAME": [RANK, ...], ...}
  void read_file(const std::string& path);
  // Returns false if parse_group_metadata() finds nothing.
  bool read_metadata(std::string_view values);
  void define(const std::string& name, const std::vector<std::uint64_t>& ranks);
  bool defines(const std::string& name) const { return ids_.contains(name); }
  // The group that `rank` means. An empty name stands for all ranks.
  GroupId find(const std::string& name, unsigned rank);

 private:
  void define_all(NamedRanks groups);

  Schedule* schedule_;
  std::map<std::string, std::map<GpuId, GroupId>> ids_;  // by name and member
};

}  // namespace flitwise
