#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "models/base/fifo.h"
#include "models/base/ring.h"
#include "models/transaction/cell_port.h"

namespace flitwise {

// Queues packets for each destination and virtual channel, and cuts those that have credit into cells. A flow
// starts with a window of credit, and its egress grants more. Flows take turns of a grant's length, in which
// each packet starts where the last one ended; nothing is delayed to fill a cell.
//
// Every cell tells the egress how much waits behind it, so a request of its own is needed only when a flow
// has newly run out of credit, or when two grants' worth have come since the egress last heard.
class CellIngress {
 public:
  struct Stats {
    std::uint64_t cells = 0;
    std::uint64_t requests = 0;
  };

  CellIngress(const CellPort& port, SpanKey grant_span)
      : port_(&port), grant_span_(grant_span), ready_(port.profile.control_vc) {}

  void enqueue(Cycle cycle, Packet* packet);
  void take_grant(const Packet& grant);
  void step(Cycle cycle);
  bool can_send() const;
  // It has packets, and none of them has credit.
  bool waits_for_grants() const { return queued_ != 0 && std::ranges::all_of(ready_, &Ring<GpuId>::empty); }

  std::uint32_t queued(GpuId dst, Vc vc) const {
    const auto found = flows_.find(key_of(dst, vc));
    return found == flows_.end() ? 0 : found->second.wanted - found->second.sent;
  }
  const Stats& stats() const { return stats_; }

 private:
  // Running counts: sent <= asked <= wanted, and sent <= granted.
  struct Flow {
    bool can_send() const { return sent != wanted && sent != granted; }

    Fifo<Packet> queue;
    std::uint32_t granted = 0;
    std::uint32_t sent = 0;
    std::uint32_t asked = 0;
    std::uint32_t wanted = 0;
    std::uint32_t asked_bytes = 0;
    std::uint32_t wanted_bytes = 0;
  };
  // A cell that is being filled.
  struct OpenCell {
    Packet* cell = nullptr;
    std::uint32_t bytes = 0;
  };

  static std::uint32_t key_of(GpuId dst, Vc vc) { return (std::uint32_t{dst} << 8) | vc; }
  void ask(Cycle cycle, Flow& flow);
  void send_turn(Cycle cycle, Flow& flow);
  void cut(Cycle cycle, Flow& flow, OpenCell& open);
  void close(Cycle cycle, OpenCell& open);

  const CellPort* port_;
  SpanKey grant_span_;
  boost::unordered_flat_map<std::uint32_t, Flow> flows_;
  std::vector<Ring<GpuId>> ready_;  // by channel: the destinations whose flow can send, in turn
  std::uint64_t queued_ = 0;
  Stats stats_;
};

}  // namespace flitwise
