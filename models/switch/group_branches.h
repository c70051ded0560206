#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "models/routing/router.h"

namespace flitwise {

// Where a switch's ports lead in a tree.
struct TreePlace {
  static constexpr ChipId kAbove = ~ChipId{0};

  std::vector<ChipId> child_at;  // by port; kAbove for an uplink
};

// The ways by which a switch passes on what is for a group.
class GroupBranches {
 public:
  struct Branch {
    ChipId child;             // or TreePlace::kAbove
    GpuId member;             // one of those behind it
    std::vector<Port> ports;  // that lead to them all
  };

  // Without a tree, each member is a branch.
  GroupBranches(const Groups& groups, const Router& router, std::optional<TreePlace> tree)
      : groups_(&groups), router_(&router), tree_(std::move(tree)) {}

  bool has_tree() const { return tree_.has_value(); }
  bool is_uplink(Port port) const { return tree_ && tree_->child_at[port] == TreePlace::kAbove; }
  // Whether a request that came by a port has still to go down, or up, a branch. Its source is a member too.
  bool lies_ahead(const Branch& branch, Port input) const {
    return !tree_ || branch.child != tree_->child_at[input] || branch.child == branch.member;
  }
  // A member without a route is a branch without ports. Valid until the routes change.
  const std::vector<Branch>& of(GroupId group);

 private:
  const Groups* groups_;
  const Router* router_;
  std::optional<TreePlace> tree_;
  unsigned version_ = 0;  // of the routes
  std::map<GroupId, std::vector<Branch>> known_;
};

}  // namespace flitwise
