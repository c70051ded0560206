#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/ports/chip.h"
#include "models/ports/mailbox.h"

namespace flitwise {

// The chips that one thread advances, and all that they share. Within a window it touches no other shard.
class alignas(kCacheLine) Shard {
 public:
  // About so many fit a core's cache on the host.
  static constexpr std::size_t kChipsInCache = 256;
  static constexpr std::int64_t kPacketsInCache = 4096;

  Shard(PacketPool pool, std::size_t shards) : packets(std::move(pool)), outboxes(shards) {}

  // Once for each side that is used. They advance in this order.
  void take_chips(std::vector<Chip*> chips, unsigned side = 0);

  Time next_work(unsigned side) const;
  // Notes the chips of a side that have work before `until`, and returns whether there is any.
  bool find_due(unsigned side, Time until);
  void advance_due(Time until);

  PacketPool packets;
  std::vector<LinkAlarm> alarms;
  std::vector<Loss> losses;
  std::vector<Mailbox> outboxes;  // by the readers' shard
  // What a failed check said; of several, the first in the alphabet.
  std::optional<std::string> failure;

 private:
  void advance(Chip& chip, Time until);

  std::array<std::vector<Chip*>, 2> chips_;  // by side
  std::array<std::vector<Time>, 2> wake_;
  std::vector<Chip*> due_;
};

}  // namespace flitwise
