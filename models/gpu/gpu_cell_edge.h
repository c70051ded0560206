#pragma once

#include <vector>

#include "models/gpu/engine.h"
#include "models/interfaces/layers.h"
#include "models/routing/router.h"
#include "models/transaction/cell_edge.h"

namespace flitwise {

// A cell edge between a GPU's transaction layer and its link layer. To each, it looks like the other.
class GpuCellEdge final : public LinkService, public LinkClient, public DestinationGate, private CellHost {
 public:
  struct Neighbours {
    LinkService* link;
    LinkClient* transaction;
    Router* router;
  };

  GpuCellEdge(GpuId gpu, unsigned ports, Clock clock, Neighbours neighbours, const ChipContext& context);

  void submit(Cycle cycle, Port port, Packet* packet) override;
  void release(Cycle cycle, Port port, Vc vc, unsigned flits) override;
  const BitMatrix& room() const override { return room_; }
  void receive(Cycle cycle, Packet* packet) override;
  bool is_open(GpuId dst, TrafficClass traffic_class) const override;

  void step(Cycle cycle) {
    has_dequeued_ = false;
    edge.step(cycle);
  }
  // What has left the ingress queues makes room for the layers above.
  Cycle next_event(Cycle cycle) const { return has_dequeued_ ? cycle + 1 : edge.next_event(cycle); }

  CellEdge edge;

 private:
  bool reaches(GpuId dst) const override { return next_.router->reaches(dst); }
  bool has_room(Vc vc) const override { return any(next_.link->room()[vc]); }
  void spray(Cycle cycle, Packet* cell) override;
  void dequeued(Cycle cycle, const Packet& packet) override;
  void deliver(Cycle cycle, Packet* packet) override;
  void count_queued(Vc vc, int change);

  Neighbours next_;
  LossReporter losses_;
  TrafficClasses classes_;
  bool has_dequeued_ = false;
  BitMatrix room_;           // the same for all ports
  std::vector<int> queued_;  // packets, by virtual channel
};

}  // namespace flitwise
