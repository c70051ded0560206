#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/bits.h"
#include "models/base/fifo.h"
#include "models/base/ring.h"
#include "models/blocks/accumulator.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/layers.h"
#include "models/interfaces/output_queues.h"
#include "models/switch/group_branches.h"

namespace flitwise {

// Multicast and reduction. A request waits in its receive buffer for a table entry, and then a copy goes down
// each branch of its group: to a member, or to the next switch of a tree, which does the same. The responses
// are added, or counted, in the entry, and the last one goes back with the result. The unit has its own way
// to each port, beside the core.
//
// A response always finds its entry and so always sinks. Requests from above have a table of their own, so
// that they never wait for those on their way up. That keeps the unit free of deadlock.
class ReductionUnit {
 public:
  struct Stats {
    std::uint64_t operations = 0;
    std::uint64_t expired = 0;  // entries that a fault left unfinished
    std::uint64_t flit_hops = 0;
    std::uint32_t peak_entries = 0;
  };
  struct Neighbours {
    LinkService* link;
    Router* router;
    Time pipeline;  // of the routing stage before it
  };

  ReductionUnit(const SwitchConfig& config, std::span<const std::optional<GpuId>> gpu_at,
                std::optional<TreePlace> tree, Clock clock, Neighbours neighbours,
                const ChipContext& context);

  // For a packet of a multicast store or a reducing load. False if it only passes through this switch.
  bool take(Cycle cycle, Packet* packet);
  void step(Cycle cycle);
  // Asked after the link layer has transmitted.
  Cycle next_event(Cycle cycle) const;
  // A member's copy or response was lost. Once the others are in, the entry closes and reports the whole
  // request as lost. Does nothing if the entry is another switch's.
  void take_loss(Cycle cycle, const Packet& member);

  void add_to(Stats& sum) const;
  bool lacks_entries() const {
    return std::ranges::any_of(tables_,
                               [&](const Table& each) { return !each.requests.empty() && !has_room(each); });
  }
  Time adders_busy(Time now) const { return adders_busy_ - std::max<Time>(0, adders_free_at_ - now); }

 private:
  struct Entry {
    Accumulator sum;
    std::uint32_t serial = 0;   // of the request
    std::uint32_t missing = 0;  // branches that have neither answered nor been lost; 0 in a free entry
    std::uint32_t unsent = 0;   // copies of the request
    std::uint32_t name = 0;     // in its copies: its place, and how many switches the request has passed
    std::optional<std::uint32_t> parent{};  // that of the entry in the switch before
    GpuId src = 0;
    Port port = 0;  // by which the request came
    OpStatus status = OpStatus::kOk;
    bool has_loss = false;
  };
  struct Table {
    Fifo<Packet> requests;
    std::uint32_t open = 0;
  };
  struct Arrival {
    Cycle due = 0;
    Packet* packet = nullptr;
  };

  // A response, or a request of which the member's copy is made only as it leaves.
  struct Departure {
    const Packet* operator->() const { return packet; }

    Packet* packet = nullptr;
    GpuId member = 0;
    Port output = 0;
  };

  bool has_room(const Table& table) const { return table.open < capacity_; }
  Table& table_of(Port input) { return tables_.at(branches_.is_uplink(input) ? 1 : 0); }
  std::uint32_t open_entry(const Packet& request, std::size_t branches);
  // The packet then stands for the request that the entry was opened for.
  void close_entry(Packet& packet);
  void fan_out(Cycle cycle, Packet* request);
  void collect(Cycle cycle, Packet* response);
  void abandon(Cycle cycle, const Packet& member);
  Packet* take_out(const Departure& departure);

  Neighbours next_;
  Clock clock_;
  ByteRate rate_;
  std::uint32_t capacity_;
  std::uint32_t stuck_bits_;

  SpanKey entry_span_;
  SpanKey sum_span_;
  PacketPool* packets_;
  LossReporter losses_;
  GroupBranches branches_;
  const BitMatrix* room_;
  std::vector<bool> is_attached_;  // by GPU
  std::array<Table, 2> tables_;    // for requests from below, and from above
  Ring<Arrival> responses_;        // in the adders
  Time adders_free_at_ = 0;
  Time adders_busy_ = 0;  // up to then
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> free_;
  OutputLines<Ring<Departure>> outputs_;  // the table bounds them
  Stats stats_;
};

}  // namespace flitwise
