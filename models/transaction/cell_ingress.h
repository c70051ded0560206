#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "models/base/fifo.h"
#include "models/transaction/cell_port.h"

namespace flitwise {

// Queues packets for each destination and virtual channel, asks the egress for room, and cuts what is granted
// into cells. Every cell tells the egress how much waits behind it, so a request of its own is needed only
// when no grant is due, or when two grants' worth have come since.
class CellIngress {
 public:
  struct Stats {
    std::uint64_t cells = 0;
    std::uint64_t requests = 0;
  };

  CellIngress(const CellPort& port, SpanKey grant_span) : port_(&port), grant_span_(grant_span) {}

  void enqueue(Cycle cycle, Packet* packet);
  void take_grant(Cycle cycle, const Packet& grant);

  std::uint32_t queued(GpuId dst, Vc vc) const {
    const auto found = flows_.find(key_of(dst, vc));
    return found == flows_.end() ? 0 : found->second.wanted - found->second.sent;
  }
  const Stats& stats() const { return stats_; }

 private:
  // Running counts: sent <= asked <= wanted.
  struct Flow {
    Fifo<Packet> queue;
    std::uint32_t sent = 0;
    std::uint32_t asked = 0;
    std::uint32_t wanted = 0;
    std::uint64_t asked_bytes = 0;
    std::uint64_t wanted_bytes = 0;
  };

  static std::uint32_t key_of(GpuId dst, Vc vc) { return (std::uint32_t{dst} << 8) | vc; }
  std::uint32_t cells_of(const Packet& packet) const {
    return std::max(1U, ceil_div<std::uint32_t>(packet.wire_bytes, port_->profile.payload_bytes));
  }
  void ask(Cycle cycle, Flow& flow);
  void cut(Cycle cycle, Flow& flow);

  const CellPort* port_;
  SpanKey grant_span_;
  boost::unordered_flat_map<std::uint32_t, Flow> flows_;
  Stats stats_;
};

}  // namespace flitwise
