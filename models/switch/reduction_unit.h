#pragma once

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
#include "models/routing/router.h"

namespace flitwise {

// Multicast and reduction for the GPUs on this switch's ports. A request waits in its receive buffer for a
// table entry, and then goes to every member of its group. Their responses are added, or counted, in the
// entry, and the last one goes on to the source with the result. The unit has its own way to each port,
// beside the core.
//
// A member's response always finds its entry and so always sinks, which keeps the unit free of deadlock.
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

  ReductionUnit(const SwitchConfig& config, std::span<const std::optional<GpuId>> gpu_at, Clock clock,
                Neighbours neighbours, const ChipContext& context);

  // For a packet of a multicast store or a reducing load. False if it only passes through this switch.
  bool take(Cycle cycle, Packet* packet);
  void step(Cycle cycle);
  // Asked after the link layer has transmitted.
  Cycle next_event(Cycle cycle) const;
  // A member's copy or response was lost. Once the others are in, the entry closes and reports the whole
  // request as lost. Does nothing if the entry is another switch's.
  void take_loss(Cycle cycle, const Packet& member);

  void add_to(Stats& sum) const;
  bool lacks_entries() const { return !requests_.empty() && !has_free_entry(); }
  Time adders_busy(Time now) const { return adders_busy_ - std::max<Time>(0, adders_free_at_ - now); }

 private:
  struct Entry {
    Accumulator sum;
    std::uint32_t serial = 0;   // of the request
    std::uint32_t missing = 0;  // members that have neither answered nor been lost; 0 in a free entry
    std::uint32_t unsent = 0;   // copies of the request
    GpuId src = 0;
    Port port = 0;  // by which the request came
    OpStatus status = OpStatus::kOk;
    bool has_loss = false;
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

  bool has_free_entry() const { return !free_.empty() || entries_.size() < capacity_; }
  std::uint32_t open_entry(const Packet& request, std::size_t members);
  void fan_out(Cycle cycle, Packet* request);
  void collect(Cycle cycle, Packet* response);
  void abandon(Cycle cycle, const Packet& member);
  void enqueue(Cycle cycle, Packet* packet);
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
  const Groups* groups_;
  const BitMatrix* room_;
  std::vector<bool> is_attached_;  // by GPU
  Fifo<Packet> requests_;
  Ring<Arrival> responses_;  // in the adders
  Time adders_free_at_ = 0;
  Time adders_busy_ = 0;  // up to then
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> free_;
  OutputLines<Ring<Departure>> outputs_;  // the table bounds them
  Stats stats_;
};

}  // namespace flitwise
