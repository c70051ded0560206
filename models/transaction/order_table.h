#pragma once

#include <cstdint>
#include <vector>

#include "models/base/fifo.h"
#include "models/base/slots.h"
#include "models/interfaces/node_reach.h"
#include "models/protocol/packet.h"

namespace flitwise {

// The requests that a GPU has outstanding on unordered paths. It holds a request back for as long as an
// earlier one to any of the same bytes is outstanding. No request crosses a line.
class OrderTable {
 public:
  // Which pairs of requests take unordered paths. One for a group may meet a request to any GPU, and those of
  // different classes always do.
  struct Scope {
    bool unicast = true;
    bool groups = false;
    NodeReach reach{};
  };

  OrderTable(unsigned tags, unsigned line_bytes, Scope scope);

  // Gives the packet its tag. Returns whether it may leave now; otherwise the table keeps it.
  bool enter(Packet* packet);
  // Frees a tag, and adds the packets that may now leave to `released`.
  void leave(std::uint32_t tag, Fifo<Packet>& released);

 private:
  static constexpr std::uint32_t kNone = ~0U;

  // Entries with the same hash of target and line are chained by age.
  struct Entry {
    std::uint64_t address;
    GpuId dst;
    std::uint16_t bytes;
    bool is_for_group;
    bool is_local;
    TrafficClass traffic_class;
    bool is_held = false;
    std::uint32_t older = kNone;
    std::uint32_t younger = kNone;
    Fifo<Packet> held{};  // behind this entry
  };

  std::uint32_t& youngest(const Entry& entry);
  bool hold(Packet* packet);

  Slots<Entry> entries_;
  std::vector<std::uint32_t> youngest_;  // by hash
  int line_shift_;
  Scope scope_;
};

}  // namespace flitwise
