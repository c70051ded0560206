#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "models/chip/port_profile.h"
#include "models/kernel/node.h"
#include "models/link/link_layer.h"
#include "models/phy/phy_layer.h"
#include "models/routing/router.h"

namespace flitwise {

// What every kind of chip is built from.
struct ChipDescription {
  std::vector<const PhyProfile*> phys() const;
  std::vector<const LinkProfile*> links() const;

  std::string name;  // such as gpu3
  std::vector<const PortProfile*> ports;
  RouteTable routes;
  Routing routing;
};

// What all chips have in common: ports with a PHY and a link layer, and a router that chooses among
// them.
class Chip : public Node, protected PortLoads {
 public:
  // Between windows: a packet that the chip waits for was lost. The chip must then wake.
  virtual void take_loss(Time now, const Loss& loss) = 0;

  // Between windows, and for both ends of a link at once.
  void set_profile(Time now, Port port, const PortProfile& profile);
  void take_down(Time now, Port port, const LinkLayer::Status& of_peer);

  PhyLayer phy;
  LinkLayer link;
  Router router;

 protected:
  struct Kind {
    Clock clock;
    unsigned queue_flits;       // as in LinkLayer::Description
    PacketFormat packing;       // likewise
    std::string router_stream;  // follows the chip's name in that of the router's random stream
    std::string_view place{};   // of its ports, as in Span
  };

  // It takes the description's route table.
  Chip(ChipDescription& description, const Kind& kind, const ChipContext& context);

  // For a chip that passes packets on.
  void set_forwarding(Forwarding forwarding);

  // The first and the last part of each cycle.
  void receive_frames(Cycle cycle) {
    cycle_ = cycle;
    phy.receiver.deliver(cycle, link.receiver);
  }
  void transmit_frames(Cycle cycle) { link.transmit(cycle); }
  Cycle next_port_event(Cycle cycle) {
    return std::min(calendar().receive.next_after(cycle), link.next_event(cycle));
  }

  void warm_ports() const;
  // For about so many frames on each port, and what arrives before `end`.
  void warm_wires(Cycle end, std::uint32_t frames) const;

  unsigned load(Port port, Vc vc) override { return link.load(cycle_, port, vc); }
  unsigned total_load(Port port) override;

  Cycle cycle_ = 0;  // in hand
};

}  // namespace flitwise
