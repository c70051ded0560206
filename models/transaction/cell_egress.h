#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "models/base/delay_line.h"
#include "models/base/ring.h"
#include "models/blocks/resequencer.h"
#include "models/interfaces/probe.h"
#include "models/transaction/cell_port.h"

namespace flitwise {

// Grants flows their turns, no faster than its line rate, and puts their packets together again in order. It
// keeps each flow's credit up to a window ahead of what that has asked for. Every flow has room for its
// window, and a grant reserves room for whole packets, so cells always sink, and the buffer can neither
// overflow nor deadlock.
class CellEgress {
 public:
  struct Stats {
    std::uint64_t grants = 0;
    std::uint64_t expired = 0;       // reservations that a fault left unfilled
    std::uint32_t peak_packets = 0;  // reserved at once after a grant, on one virtual channel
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

  void take_request(Cycle cycle, const Packet& request);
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
    // Running counts. What is both wanted and granted has been charged to the buffer and to the line rate.
    std::uint32_t granted = 0;
    std::uint32_t wanted = 0;
    std::uint32_t charged = 0;
    std::uint32_t wanted_bytes = 0;
    std::uint32_t charged_bytes = 0;
    GpuId src = 0;
    bool is_listed = false;  // it waits for its turn, or rests
  };

  struct Channel {
    Ring<GpuId> waiting;  // sources that want more, in turn
    std::uint32_t reserved = 0;
  };

  static std::uint32_t key_of(GpuId src, Vc vc) { return (std::uint32_t{src} << 8) | vc; }
  ResequencerPorts::Outputs clock(Flow& flow, Vc vc, const ResequencerPorts::Inputs& in) const;
  Flow& flow_of(GpuId src, Vc vc);
  void note_demand(Cycle cycle, Flow& flow, Vc vc, std::uint32_t packets, std::uint32_t bytes);
  void charge(Cycle cycle, Flow& flow, Vc vc);
  bool needs_grant(const Flow& flow) const;
  std::uint32_t batch_of(const Flow& flow) const;
  // When a channel's next flow can have its grant; kNever if there is none, or no room for it.
  Cycle grant_due(Vc vc) const;
  void grant(Cycle cycle, Vc vc);
  void take_piece(Flow& flow, const Packet& cell, std::uint32_t index, Packet* ending, bool is_lost);
  void pop(Cycle cycle, Flow& flow, Vc vc);

  const CellPort* port_;
  SpanKey reorder_span_;
  // By class: when what has been granted will have passed at line rate. Under strict priority, a class does
  // not wait for what the later ones were granted.
  std::array<Time, kMaxClasses> free_at_{};
  RrArbiter channel_arbiter_{};
  ClassArbiter classes_;
  DelayLine<std::uint32_t> resting_;  // the keys of flows that have had a short grant
  std::vector<Channel> channels_;
  boost::unordered_flat_map<std::uint32_t, Flow> flows_;

  Stats stats_;
};

}  // namespace flitwise
