#pragma once

#include <optional>
#include <string_view>

#include "models/chip/routing_stage.h"
#include "models/interfaces/output_queues.h"

namespace flitwise {

// Sends packets on from port to port, in a chip without a crossbar. A GPU's own go to `local`. After a fixed
// delay a packet gets its output, and waits there in order of arrival until the send queue has room. It keeps
// its place in the receive buffer all that time, so the links' credits bound what waits here.
class Forwarder final : public LinkClient {
 public:
  struct Neighbours {
    LinkLayer* link;
    LinkClient* local;
    Router* router;
  };

  struct Description {
    std::optional<GpuId> gpu;  // the chip itself, if it is one
    unsigned ports;
    Time delay;
    std::string_view place;  // as in Span
  };

  Forwarder(const Description& description, Clock clock, Neighbours neighbours, const ChipContext& context);

  void receive(Cycle cycle, Packet* packet) override;
  bool passes_on(const Packet& packet) const override { return packet.dst != gpu_; }
  void receive_head(Cycle cycle, Packet* packet, Time tail) override {
    routing_.receive_head(cycle, packet, tail);
  }

  void step(Cycle cycle);
  // Asked after the link layer has transmitted.
  Cycle next_event(Cycle cycle) const {
    return outputs_.can_send(next_.link->room()) ? cycle + 1 : routing_.next_event();
  }
  // The flits that wait here for room at a port.
  unsigned backlog(Port port, Vc vc) const { return outputs_.flits(port, vc); }

 private:
  std::optional<GpuId> gpu_;
  Clock clock_;
  SpanKey span_;
  Neighbours next_;
  RoutingStage routing_;
  OutputQueues outputs_;
};

}  // namespace flitwise
