// The simulator's own link layer as one end of a link, with a random client.
#pragma once

#include <deque>
#include <functional>

#include "models/link/link_layer.h"
#include "models/phy/phy_receiver.h"
#include "testbench/cosim/link_peer/link_wire.h"

namespace flitwise {

// A link, and the packets that cross it. A chip's cycle is 1 ns.
struct LinkPlan {
  unsigned vcs = 1;
  LinkConfig config;
  double slot_ns = 1;
  Cycle delay = 2;  // of the wire
  std::uint16_t least_bytes = 1;
  std::uint16_t most_bytes = 1;
  std::uint16_t most_flits = 1;
  unsigned queued_packets = 20;  // that a channel of the model keeps ready
};

// Offers random packets, and frees those that it has received, each channel at a rate of its own.
class RandomClient {
 public:
  RandomClient(const LinkPlan& plan, Random& random)
      : releases(plan.vcs, 1), plan_(&plan), random_(&random), held_(plan.vcs) {}

  // These two are asked once a cycle. `open` has the channels that have room.
  std::optional<LinkPacket> offer(Word open);
  std::optional<LinkPacket> release();
  void hold(const LinkPacket& packet) { held_.at(packet.vc).push_back(packet.descriptor); }
  bool is_empty() const { return std::ranges::all_of(held_, &std::deque<Descriptor>::empty); }

  // Chances in a cycle.
  double offers = 0;
  std::vector<double> releases;

 private:
  template <class Accepts>
  std::optional<Vc> draw_channel(Accepts accepts);

  const LinkPlan* plan_;
  Random* random_;
  std::vector<std::deque<Descriptor>> held_;
};

class LinkEnd final : private PhyService, private LinkClient {
 public:
  // The plan and the pool outlive it.
  LinkEnd(const LinkPlan& plan, PacketPool& packets, Random& random);

  void step(Cycle cycle);
  // Nothing waits for its first frame, or to be freed.
  bool is_drained() const;
  void take_down(Cycle cycle, const LinkLayer::Status& of_peer);
  // Towards this end.
  Wire& wire() { return phy_.wire(0); }
  Packet* make_packet(const LinkPacket& packet, Time now) const;
  Time latency() const { return profile_.timing.latency(); }

  // Where the wire leads. A control that is lost is sent again.
  std::function<void(Frame)> deliver_frame;
  std::function<bool(Time arrival, Control)> deliver_control;
  // These may be empty.
  std::function<void(const LinkPacket&)> on_offer;
  std::function<void(const LinkPacket&)> on_arrival;
  RandomClient client;

 private:
  void send_frame(Port port, Cycle slot, const Frame& frame) override;
  bool send_control(Port port, Cycle slot, Control control) override;
  Wire& inbound(Port /*port*/) override { return wire(); }
  void receive(Cycle cycle, Packet* packet) override;
  Time arrival(Cycle end_slot) const { return profile_.timing.slot.edge(end_slot) + latency(); }

  PacketPool* packets_;
  SpanTable spans_;
  LinkProfile profile_;
  EventCalendar calendar_{Clock(), 1};
  PhyReceiver phy_{calendar_, 1};

 public:
  LinkLayer link;
};

}  // namespace flitwise
