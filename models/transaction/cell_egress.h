#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "models/base/ring.h"
#include "models/blocks/resequencer.h"
#include "models/interfaces/probe.h"
#include "models/transaction/cell_port.h"

namespace flitwise {

// Grants flows their turns, no faster than its line rate, and puts their packets together again in order. A
// grant reserves room for whole packets, so cells always sink, and the buffer can neither overflow nor
// deadlock.
class CellEgress {
 public:
  struct Stats {
    std::uint64_t grants = 0;
    std::uint64_t expired = 0;       // reservations that a fault left unfilled
    std::uint32_t peak_packets = 0;  // reserved at once, on one virtual channel
  };

  struct FlowBegan {
    GpuId src;
    Vc vc;
  };
  // A cycle of a flow's resequencer.
  struct Resequenced {
    GpuId src;
    Vc vc;
    TwinStep<ResequencerPorts> step;
  };
  // A whole packet is delivered, after it has waited for earlier ones.
  struct Reordered {
    const Packet& packet;
    Time waited;
  };

  CellEgress(const CellPort& port, SpanKey reorder_span);

  void take_request(const Packet& request);
  // A lost cell counts like any other, but its packet is discarded.
  void take_cell(Cycle cycle, const Packet& cell, bool is_lost);
  // A delivered packet has left the buffer.
  void free_packet(Vc vc) { --channels_[vc].reserved; }

  void step(Cycle cycle);
  Cycle next_event() const;
  const Stats& stats() const { return stats_; }

  Probe probe;

 private:
  struct Pieces {
    Packet* packet = nullptr;  // once the cell that holds it is here
    bool has_hole = false;
  };
  struct Flow {
    Resequencer<Pieces> resequencer;
    std::uint32_t wanted = 0;
    std::uint32_t granted = 0;
    std::uint64_t wanted_bytes = 0;
    std::uint64_t granted_bytes = 0;
    GpuId src = 0;
  };

  struct Channel {
    Ring<GpuId> waiting;  // sources that want more, in turn
    std::uint32_t reserved = 0;
  };

  static std::uint32_t key_of(GpuId src, Vc vc) { return (std::uint32_t{src} << 8) | vc; }
  ResequencerPorts::Outputs clock(Flow& flow, Vc vc, const ResequencerPorts::Inputs& in) const;
  void note_demand(Flow& flow, Vc vc, std::uint32_t packets, std::uint64_t bytes);
  std::uint32_t next_grant(Vc vc) const;
  void grant(Cycle cycle, Vc vc, std::uint32_t packets);
  void pop(Cycle cycle, Flow& flow, Vc vc);

  const CellPort* port_;
  SpanKey reorder_span_;
  Time free_at_ = 0;  // when what has been granted will have passed at line rate
  Vc next_vc_ = 0;
  std::vector<Channel> channels_;
  boost::unordered_flat_map<std::uint32_t, Flow> flows_;

  Stats stats_;
};

}  // namespace flitwise
