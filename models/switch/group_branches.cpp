#include "models/switch/group_branches.h"

#include <algorithm>
#include <utility>

namespace flitwise {

const std::vector<GroupBranches::Branch>& GroupBranches::of(GroupId group) {
  if (std::exchange(version_, router_->version()) != router_->version()) known_.clear();
  const auto [entry, is_new] = known_.try_emplace(group);
  std::vector<Branch>& branches = entry->second;
  if (!is_new) return branches;
  std::map<ChipId, std::size_t> place_of;
  for (const GpuId member : (*groups_)[group]) {
    const std::span<const Port> ports = router_->ports_to(member);
    const ChipId child = tree_ && !ports.empty() ? tree_->child_at[ports.front()] : member;
    if (const auto [place, is_first] = place_of.try_emplace(child, branches.size()); is_first) {
      branches.push_back({child, member, {ports.begin(), ports.end()}});
    } else {
      std::erase_if(branches[place->second].ports,
                    [&](Port port) { return std::ranges::find(ports, port) == ports.end(); });
    }
  }
  return branches;
}

}  // namespace flitwise
