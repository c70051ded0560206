#include "testbench/formats/process_groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <numeric>
#include <set>

#include "models/base/check.h"
#include "testbench/formats/json_file.h"
#include "testbench/formats/text.h"

namespace flitwise {

// An empty list stands for all ranks.
void ProcessGroups::define(const std::string& name, const std::vector<std::uint64_t>& ranks) {
  const std::size_t all = schedule_->ranks.size();
  std::vector<GpuId> members(ranks.empty() ? all : 0);
  std::iota(members.begin(), members.end(), 0);
  std::set<std::uint64_t> seen;
  for (const std::uint64_t rank : ranks) {
    if (rank >= all)
      throw InputError(fmt::format("the group {} has rank {}, whose file is missing", in_quotes(name), rank));
    if (!seen.insert(rank).second)
      throw InputError(fmt::format("the group {} has rank {} twice", in_quotes(name), rank));
    members.push_back(static_cast<GpuId>(rank));
  }
  std::map<GpuId, GroupId>& ids = ids_[name];
  if (const auto twin = ids.find(members.front());
      twin != ids.end() && schedule_->groups[twin->second] == members)
    return;
  for (const GpuId member : members) {
    if (!ids.emplace(member, schedule_->groups.size()).second)
      throw InputError(
          fmt::format("the group {} of rank {} is defined again, with other ranks", in_quotes(name), member));
  }
  schedule_->groups.push_back(std::move(members));
  if (schedule_->groups.size() > kMaxGroups)
    throw InputError(fmt::format("there are more than the limit of {} groups", kMaxGroups));
}

// A group's number places its buffers, so the numbers follow the names and not their order in a file.
void ProcessGroups::define_all(NamedRanks groups) {
  std::ranges::stable_sort(groups, {}, [](const auto& group) {
    return std::pair(group.first.size(), std::string_view(group.first));
  });
  for (const auto& [name, ranks] : groups) define(name, ranks);
}

void ProcessGroups::read_file(const std::string& path) {
  LineReader input(path);
  const boost::json::value file = read_json_file(input);
  schedule_->inputs.emplace_back(input.name(), input.finish_hash());
  NamedRanks groups;
  try {
    for (const auto& [name, ranks] : file.as_object())
      groups.emplace_back(name, boost::json::value_to<std::vector<std::uint64_t>>(ranks));
  } catch (const std::exception&) {
    throw InputError(
        fmt::format(R"({}: is not JSON of the form {{"0": [0, 1], "1": [2, 3]}})", input.name()));
  }
  try {
    define_all(std::move(groups));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", input.name(), error.what()));
  }
}

// The JSON stands inside Python's notation for a list of one string.
std::optional<NamedRanks> parse_group_metadata(std::string_view values) {
  if (values.size() < 4) return std::nullopt;
  NamedRanks groups;
  try {
    const boost::json::value list = parse_json(values.substr(2, values.size() - 4), "metadata");
    for (const boost::json::value& group : list.as_array()) {
      const boost::json::value& name = group.at("pg_name");
      groups.emplace_back(name.is_string() ? std::string(name.get_string()) : boost::json::serialize(name),
                          boost::json::value_to<std::vector<std::uint64_t>>(group.at("ranks")));
    }
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return groups;
}

bool ProcessGroups::read_metadata(std::string_view values) {
  const std::optional<NamedRanks> groups = parse_group_metadata(values);
  if (!groups) return false;
  define_all(*groups);
  return true;
}

GroupId ProcessGroups::find(const std::string& name, unsigned rank) {
  if (name.empty() || name == kDefault) {
    if (!defines(kDefault)) define(kDefault, {});
    const GroupId first = ids_[kDefault].begin()->second;
    if (schedule_->groups[first].size() == schedule_->ranks.size()) return first;
    if (!defines(name)) define(name, {});
  }
  const auto named = ids_.find(name);
  if (named == ids_.end())
    throw InputError(fmt::format("the process group {} is not defined; give its ranks with --groups FILE",
                                 in_quotes(name)));
  const auto own = named->second.find(rank);
  if (own == named->second.end())
    throw InputError(fmt::format("rank {} is not in the group {}", rank, in_quotes(name)));
  return own->second;
}

}  // namespace flitwise
