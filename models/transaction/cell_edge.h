#pragma once

#include <algorithm>
#include <cstdint>

#include "models/interfaces/chip_context.h"
#include "models/transaction/cell_egress.h"
#include "models/transaction/cell_ingress.h"

namespace flitwise {

// Where one GPU's packets become cells, and cells become packets again: in that GPU, or at its port of a
// switch.
class CellEdge {
 public:
  struct Stats {
    std::uint64_t cells = 0;
    std::uint64_t requests = 0;
    std::uint64_t grants = 0;
    std::uint64_t expired = 0;
    std::uint32_t peak_packets = 0;
    std::uint32_t limit_packets = 0;  // 0 where there are no cells
  };

  CellEdge(GpuId gpu, Clock clock, CellHost& host, const ChipContext& context, const CellProfile& profile);
  CellEdge(const CellEdge&) = delete;
  CellEdge& operator=(const CellEdge&) = delete;

  // A write response is tiny, needs no order and always sinks, so it travels as it is. So does what a switch
  // has to copy or add.
  static bool needs_cells(const Packet& packet) {
    return !(packet.is_response() && is_write(packet.kind)) && !is_for_group(packet.kind);
  }

  // A cell, a request or a grant for this edge.
  void receive(Cycle cycle, Packet* cell);
  // The report of a lost request or grant stands in for it. That of a cell spoils its packet.
  void take_loss(Cycle cycle, const Packet& cell);
  void step(Cycle cycle) {
    ingress.step(cycle);
    egress.step(cycle);
  }
  Cycle next_event(Cycle cycle) const { return ingress.can_send() ? cycle + 1 : egress.next_event(); }
  void add_to(Stats& sum) const;

  const CellProfile& profile() const { return port_.profile; }
  GpuId gpu() const { return port_.gpu; }

 private:
  void take_control(Cycle cycle, const Packet& message);

  CellPort port_;

 public:
  CellIngress ingress;
  CellEgress egress;
};

}  // namespace flitwise
