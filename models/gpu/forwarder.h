#pragma once

#include <cstdint>
#include <vector>

#include "models/base/delay_line.h"
#include "models/base/ring.h"
#include "models/base/slots.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/layers.h"
#include "models/routing/router.h"

namespace flitwise {

// Passes a GPU's own packets to its transaction layer, and sends the others on. After a fixed delay a packet
// gets its output, and waits there in order of arrival until the send queue has room. It keeps its place in
// the receive buffer all that time, so the links' credits bound what waits here.
class Forwarder final : public LinkClient {
 public:
  struct Neighbours {
    LinkService* link;
    LinkClient* local;
    Router* router;
  };

  Forwarder(GpuId gpu, unsigned ports, Time delay, Clock clock, Neighbours neighbours,
            const ChipContext& context);

  void receive(Cycle cycle, Packet* packet) override;
  void step(Cycle cycle);
  // Asked after the link layer has transmitted.
  Cycle next_event(Cycle cycle) const;

 private:
  // The buffer space of one packet on the wire. The transactions that were packed into it share it.
  struct Hold {
    Port port = 0;
    Vc vc = 0;
    std::uint16_t flits = 0;
    std::uint16_t users = 0;
  };
  struct Entry {
    Packet* packet = nullptr;
    std::uint32_t hold = 0;
  };

  Ring<Entry>& queue(unsigned port, unsigned vc) { return queues_[(port * vcs_) + vc]; }
  void route(Cycle cycle, const Entry& entry);
  void send(Cycle cycle, Port port, unsigned vc);
  void let_go(Cycle cycle, std::uint32_t hold);

  GpuId gpu_;
  unsigned vcs_;
  Clock clock_;
  SpanKey span_;
  Neighbours neighbours_;
  const BitMatrix* room_;
  LossReporter losses_;
  DelayLine<Entry> pipeline_;
  std::vector<Ring<Entry>> queues_;  // by output and its virtual channel
  BitMatrix waiting_;                // [virtual channel][output]
  Slots<Hold> holds_;
  std::uint32_t last_hold_ = 0;
  bool is_unpacking_ = false;  // its bundle has more members to come
};

}  // namespace flitwise
