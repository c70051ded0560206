#pragma once

#include <vector>

#include "models/base/ids.h"
#include "models/base/time.h"
#include "models/protocol/packet_pool.h"

namespace flitwise {

// A packet that a fault has destroyed. The control channel reports it to whoever waits for it, so that only
// what was really lost is ever given up.
struct Loss {
  Time time;
  ChipId chip;  // that discarded it
  Packet header;
};

// A link has given up.
struct LinkAlarm {
  Time time;
  ChipId chip;
  Port port;
};

// How a chip discards packets.
class LossReporter {
 public:
  // `losses` is null where links cannot fail.
  LossReporter(PacketPool& packets, std::vector<Loss>* losses, ChipId chip, Clock clock)
      : packets_(&packets), losses_(losses), chip_(chip), clock_(clock) {}

  // A packet, or a bundle with its members.
  [[gnu::cold]] void discard(Cycle cycle, Packet* packet) const;
  // For a request of which no packet is left to discard.
  void report(Cycle cycle, const Packet& header) const;

 private:
  PacketPool* packets_;
  std::vector<Loss>* losses_;
  ChipId chip_;
  Clock clock_;
};

}  // namespace flitwise
