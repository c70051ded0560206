#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/kernel/loss_reporter.h"
#include "models/kernel/mailbox.h"
#include "models/kernel/node.h"

namespace flitwise {

// The nodes that one thread advances, and all that they share. Within a window it touches no other shard.
class alignas(kCacheLine) Shard {
 public:
  // About so many fit a core's cache on the host.
  static constexpr std::size_t kNodesInCache = 256;
  static constexpr std::int64_t kPacketsInCache = 4096;

  Shard(PacketPool pool, std::size_t shards) : packets(std::move(pool)), outboxes(shards) {}

  // Once for each side that is used. They advance in this order.
  void take_nodes(std::vector<Node*> nodes, unsigned side = 0);

  Time next_work(unsigned side) const;
  // Notes the nodes of a side that have work before `until`, and returns whether there is any.
  bool find_due(unsigned side, Time until);
  void advance_due(Time until);

  PacketPool packets;
  std::vector<LinkAlarm> alarms;
  std::vector<Loss> losses;
  std::vector<Mailbox> outboxes;  // by the readers' shard
  // What a failed check said; of several, the first in the alphabet.
  std::optional<std::string> failure;

 private:
  void advance(Node& node, Time until);

  std::array<std::vector<Node*>, 2> nodes_;  // by side
  std::array<std::vector<Time>, 2> wake_;
  std::vector<Node*> due_;
};

}  // namespace flitwise
