#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/base/wheel.h"
#include "models/chip/routing_stage.h"
#include "models/interfaces/layers.h"
#include "models/transaction/cell_edge.h"

namespace flitwise {

// A cell edge at each port that leads to a GPU, between a switch's link layer and the rest of it. A packet
// waits for its grant in the port's ingress buffer, and its cells enter the routing stage from that port.
class SwitchCellEdges final : public LinkService, public LinkClient {
 public:
  SwitchCellEdges(std::span<const std::optional<GpuId>> gpu_at, Clock clock, LinkService& link,
                  const ChipContext& context);
  ~SwitchCellEdges() override;

  void feed(RoutingStage& routing) { routing_ = &routing; }

  void submit(Cycle cycle, Port port, Packet* packet) override;
  void release(Cycle cycle, Port port, Vc vc, unsigned flits) override;
  // An edge always has room: cells have theirs reserved, and write responses are bounded by their tags.
  const BitMatrix& room() const override { return room_; }
  // Whenever the link layer has run.
  void copy_room();
  void receive(Cycle cycle, Packet* packet) override;
  // Only a switch without edges cuts through.
  bool passes_on(const Packet& packet) const override { return !any(edges_) && routing_->passes_on(packet); }
  void receive_head(Cycle cycle, Packet* packet, Time tail) override {
    routing_->receive_head(cycle, packet, tail);
  }

  // After the core's step.
  void step(Cycle cycle);
  Cycle next_event(Cycle cycle) const { return due_.next_after(cycle); }
  void take_loss(Cycle cycle, const Packet& cell);
  void add_to(CellEdge::Stats& sum) const;
  // Null where no GPU is.
  CellEdge* edge_at(Port port);

 private:
  class AtPort;

  LinkService* link_;
  RoutingStage* routing_ = nullptr;
  std::vector<std::unique_ptr<AtPort>> ports_;  // null where no GPU is
  Mask edges_;
  unsigned vcs_;
  BitMatrix room_;
  Wheel due_;
};

}  // namespace flitwise
