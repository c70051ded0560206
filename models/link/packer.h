#pragma once

#include <cstdint>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/fifo.h"
#include "models/protocol/packet_pool.h"

namespace flitwise {

// Packs a GPU's transactions for one destination into a bundle for as long as that bundle waits for the wire.
// Nothing is delayed to fill one. Switches see a bundle as one packet.
class Packer {
 public:
  struct Packed {
    Packet* to_queue;  // a new bundle; null if the transaction joined one that is queued already
    unsigned added_flits;
  };

  Packer(const PacketFormat& format, std::size_t ports, unsigned vcs, PacketPool& packets);

  Packed pack(Port port, Packet* transaction);
  // The bundle has left its queue.
  void close(Port port, const Packet& bundle);
  // The transactions, in order, each with the bundle's marks. The last one holds all its buffer space.
  Fifo<Packet> unpack(Packet* bundle);

 private:
  Packet*& open_bundle(Port port, const Packet& packet);

  PacketFormat format_;
  unsigned vcs_;
  PacketPool* packets_;
  std::vector<Packet*> open_;  // [port][virtual channel][destination modulo kOpenBundles]
};

}  // namespace flitwise
