// What the two benches of the link controller share: a random link, its traffic, and the model at one end.
#pragma once

#include <deque>
#include <functional>

#include "models/link/link_layer.h"
#include "models/phy/phy_receiver.h"
#include "testbench/cosim/bench.h"
#include "testbench/cosim/benches/link_wire.h"

namespace flitwise {

// The settings and rates of one episode, within what the RTL's shape holds. A chip's cycle is 1 ns.
class LinkScene {
 public:
  // A peer runs at its own pace, so the wire must be slow enough for it; and it may run out of beat storage.
  LinkScene(Bench& its_bench, const LinkPorts& rtl, bool for_peer);

  Descriptor draw_packet() const;
  bool loses() const { return !draining && bench->random.chance(loss_); }

  Bench* bench;
  unsigned vcs;
  SpanTable spans;
  PacketPool packets{8};
  std::optional<LinkProfile> profile;
  bool draining = false;  // nothing is offered, held back or lost

 private:
  double loss_;
  std::uint16_t least_bytes_;
  std::uint16_t most_bytes_;
  std::uint16_t most_flits_;
};

// The packets of one direction, from their offer until their receiver releases them.
class LinkTraffic {
 public:
  struct Held {
    Vc vc;
    Descriptor packet;
  };

  explicit LinkTraffic(const LinkScene& scene);

  // Each of these is asked once a cycle.
  std::optional<Held> offer();
  std::optional<Held> release();
  // Throws CheckFailure unless it is the channel's next packet.
  void arrive(Word vc, Word descriptor);
  // The link has gone down with whatever was under way.
  void lose_all();
  bool is_over() const;

 private:
  struct Channel {
    std::deque<Descriptor> under_way;
    std::deque<Descriptor> held;
    double releases;
  };

  const LinkScene* scene_;
  double offers_;
  std::vector<Channel> channels_;
};

// The simulator's own link layer, with one port, between random traffic and a PHY that loses frames.
class LinkEnd final : private PhyService, private LinkClient {
 public:
  LinkEnd(const char* name, LinkScene& scene, LinkTraffic& outbound_traffic, LinkTraffic& inbound_traffic);

  void step(Cycle cycle);
  void take_down(Cycle cycle, const LinkEnd& peer);
  // Towards this end.
  Wire& wire() { return phy.wire(0); }
  Packet* make_packet(Vc vc, Descriptor descriptor, Time now) const;

  // Where the wire leads.
  std::function<void(const Frame&)> deliver_frame;
  std::function<void(Time arrival, Control, bool lost)> deliver_control;
  EventCalendar calendar{Clock(), 1};
  PhyReceiver phy{calendar, 1};
  LinkLayer link;

 private:
  void send_frame(Port port, Cycle slot, const Frame& frame) override;
  bool send_control(Port port, Cycle slot, Control control) override;
  Wire& inbound(Port /*port*/) override { return wire(); }
  void receive(Cycle cycle, Packet* packet) override;
  Time arrival(Cycle end_slot) const;

  LinkScene* scene_;
  LinkTraffic* outbound_;
  LinkTraffic* inbound_;
};

}  // namespace flitwise
