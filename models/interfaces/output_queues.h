#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/base/bits.h"
#include "models/base/fifo.h"
#include "models/interfaces/layers.h"

namespace flitwise {

// Packets that wait for room in a link layer's transmit queues: a FIFO for each port and virtual channel, so
// that a full queue holds up no other.
// A `Line` is a FIFO of what points to packets.
template <class Line>
class OutputLines {
 public:
  OutputLines(std::size_t ports, unsigned vcs) : vcs_(vcs), queues_(ports * vcs), waiting_(vcs, ports) {}

  bool empty() const { return count_ == 0; }
  bool holds(Port port, Vc vc) const { return test(waiting_[vc], port); }
  unsigned flits(Port port, Vc vc) const { return queues_[(port * vcs_) + vc].flits; }
  // By the packet's `output` and `vc`.
  template <class Item>
  Ticket push(Item packet) {
    Queue& queue = queues_[(packet->output * vcs_) + packet->vc];
    queue.packets.push(packet);
    queue.flits += packet->flits;
    set(waiting_[packet->vc], packet->output);
    ++count_;
    return {packet->output, packet->vc, ++queue.joined};
  }
  bool has_left(Ticket ticket) const {
    return static_cast<std::int32_t>(ticket.number - queues_[(ticket.port * vcs_) + ticket.vc].left) <= 0;
  }

  // `room` is that of LinkService.
  bool can_send(const BitMatrix& room) const {
    for (unsigned vc = 0; count_ != 0 && vc < vcs_; ++vc) {
      for (std::size_t w = 0; w < waiting_[vc].size(); ++w) {
        if ((waiting_[vc][w] & room[vc][w]) != 0) return true;
      }
    }
    return false;
  }
  // Calls send(packet) for the first packet of each FIFO that has room.
  template <class Send>
  void send_one_each(const BitMatrix& room, Send send) {
    for (unsigned vc = 0; count_ != 0 && vc < vcs_; ++vc) {
      for (std::size_t w = 0; w < waiting_[vc].size(); ++w) {
        for_each_bit(waiting_[vc][w] & room[vc][w], w, [&](unsigned port) {
          Queue& queue = queues_[(port * vcs_) + vc];
          const auto packet = queue.packets.pop();
          queue.flits -= packet->flits;
          if (++queue.left == queue.joined) reset(waiting_[vc], port);
          --count_;
          send(packet);
        });
      }
    }
  }
  // Likewise, for as long as there is room.
  template <class Send>
  void send_all(const BitMatrix& room, Send send) {
    while (can_send(room)) send_one_each(room, send);
  }

 private:
  struct Queue {
    Line packets;
    std::uint32_t joined = 0;
    std::uint32_t left = 0;
    unsigned flits = 0;
  };

  unsigned count_ = 0;
  unsigned vcs_;
  std::vector<Queue> queues_;  // [port][virtual channel]
  BitMatrix waiting_;          // [virtual channel][port]
};

using OutputQueues = OutputLines<Fifo<Packet>>;

}  // namespace flitwise
