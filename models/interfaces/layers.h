#pragma once

#include "models/base/bits.h"
#include "models/kernel/wire.h"
#include "models/protocol/frame.h"
#include "models/protocol/packet.h"

// The interfaces between the layers of a chip. No call takes simulated time or enters the kernel.
namespace flitwise {

// The PHY as the link layer sees it. The slots of successive calls for one port never fall.
class PhyService {
 public:
  virtual ~PhyService() = default;

  virtual void send_frame(Port port, Cycle slot, const Frame& frame) = 0;
  // Puts a control in the header of the frame that starts in `slot`, or in that idle slot. Real idle slots
  // repeat it for ever; the result says whether this copy survives, so that the rest need not be simulated.
  virtual bool send_control(Port port, Cycle slot, Control control) = 0;
  // No replay goes back further than this many frames. Only a PHY that keeps their bytes needs to know.
  virtual void set_replay_depth(Port /*port*/, std::uint32_t /*frames*/) {}
  // The link layer reads controls from it when it needs them.
  virtual Wire& inbound(Port port) = 0;
};

// The link layer as a switch or a transaction layer sees it.
class LinkService {
 public:
  virtual ~LinkService() = default;

  // Queues a packet on its virtual channel. It can leave in this cycle.
  virtual void submit(Cycle cycle, Port port, Packet* packet) = 0;
  // Flits have left the port's receive buffer.
  virtual void release(Cycle cycle, Port port, Vc vc, unsigned flits) = 0;
  // [virtual channel][port]: the transmit queue is below its limit. The reference stays valid.
  virtual const BitMatrix& room() const = 0;
};

class LinkClient {
 public:
  virtual ~LinkClient() = default;

  // The packet occupies the receive buffer of `packet->input` until it is released.
  virtual void receive(Cycle cycle, Packet* packet) = 0;

  // Whether it will send the packet on unread. It then gets a bundle whole and, if the link cuts through, the
  // packet as soon as its head is here.
  virtual bool passes_on(const Packet& /*packet*/) const { return false; }
  // In place of receive(). The packet's stamp is the arrival of its head.
  virtual void receive_head(Cycle /*cycle*/, Packet* /*packet*/, Time /*tail*/) {}
};

// The place of a request that waits for room in a transmit queue; by default, it did not have to.
struct Ticket {
  Port port = kNoPort;
  Vc vc = 0;
  std::uint32_t number = 0;  // counts those that have waited there
};

// The transaction layer as a GPU sees it.
class TransactionService {
 public:
  virtual ~TransactionService() = default;

  // Whether the class has a tag, and room at some port. A request is taken even if its own port has none.
  virtual bool can_request(TrafficClass traffic_class) const = 0;
  virtual bool has_tag(TrafficClass traffic_class) const = 0;
  virtual Ticket request(Cycle cycle, Packet* packet) = 0;
  // Whether the request with that ticket has gone on.
  virtual bool has_left(Ticket ticket) const = 0;
  // Ends the service of a request.
  virtual void respond(Cycle cycle, Packet* packet) = 0;
};

class TransactionTarget {
 public:
  virtual ~TransactionTarget() = default;

  virtual void serve(Cycle cycle, Packet* request) = 0;
  // From this cycle on, the request would join only a short queue. Where there are traffic classes, it waits
  // until then among those of its own class.
  virtual Cycle ready_for(const Packet& /*request*/) const { return 0; }
};

class TransactionInitiator {
 public:
  virtual ~TransactionInitiator() = default;

  // A response at its source, or a posted store at its target.
  virtual void finish(Cycle cycle, Packet* packet) = 0;
};

}  // namespace flitwise
