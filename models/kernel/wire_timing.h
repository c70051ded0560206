#pragma once

#include <algorithm>
#include <cstdint>

#include "models/base/time.h"

namespace flitwise {

// When what is sent on a wire can be read at its far end. Slots and FEC groups both count from time 0 here; a
// PHY adds its port's phase.
struct WireTiming {
  Clock slot;
  int slot_bytes = 0;
  Time serdes = 0;
  Time fec = 0;  // encoding plus decoding
  Time propagation = 0;
  Time medium = 0;               // retimers or optical modules
  std::uint32_t head_slots = 1;  // that a receiver needs to route a frame's packet
  // The length of a FEC group, or 0 if one ends with every slot. The other two count data bytes.
  Time group_time = 0;
  Clock group_size{1};
  Clock slot_size{1};

  // From the end of a group at the sender until the receiver has decoded it.
  Time latency() const { return serdes + fec + propagation + medium; }
  // From the start of a slot.
  Time shortest_delay() const { return slot.period() + latency(); }
  // From the end of a slot, over all its places in a group.
  Time mean_latency() const { return latency() + (group_time / 2); }

  // The end of the group that holds the last bit before slot `end`.
  Time group_end(Cycle end) const {
    const std::int64_t byte = group_size.edge(group_size.ceil(slot_size.edge(end)));
    const Cycle slots = slot_size.floor(byte);
    const std::int64_t rest = byte - slot_size.edge(slots);
    return slot.edge(slots) + (rest == 0 ? 0 : rest * slot.period() / slot_size.period());
  }
  // From when, less the latency, the slots from `first` up to `end` can be read at line rate. A decoder gives
  // out a group at a time, so what reaches into a further group would run dry within a group of its start.
  Time flow_start(Cycle first, Cycle end) const {
    const Time head = std::max(group_end(first + head_slots), slot.edge(first) + group_time);
    return std::min(head, group_end(end));
  }
};

}  // namespace flitwise
