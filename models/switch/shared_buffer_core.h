#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/base/event_wheel.h"
#include "models/switch/core_sizes.h"
#include "models/switch/fifo_bank.h"
#include "models/switch/output_arbiters.h"
#include "models/switch/switch_core.h"

namespace flitwise {

// An output-queued switch: one memory, with a queue for each output and virtual channel, that all inputs may
// write in the same cycle. A queue fills its own reserve first, so that no other can block it, and then draws
// on the pool up to a dynamic threshold.
//
// The links' receive buffers are the lossless headroom. A packet that is not admitted stays there, in the
// FIFO of its channel of arrival, and keeps its credits or causes a pause. The
// inputs that wait for one queue are admitted in round robin.
class SharedBufferCore final : public SwitchCore {
 public:
  explicit SharedBufferCore(const CoreContext& context);

  void accept(Packet* packet, Port output, Vc output_vc) override;
  void step(Cycle cycle) override;
  Cycle next_event(Cycle cycle) const override {
    return outputs_.can_grant() ? cycle + 1 : events_.next_after(cycle);
  }

 private:
  struct Event {
    enum class Kind : std::uint8_t { kLeftInput, kReachedQueue, kLeftQueue };
    Kind kind;
    Vc vc;
    Port port;  // the input or the output
    std::uint16_t flits;
    Packet* packet;  // only until it is handed on
  };
  struct Queue {
    Fifo<Packet> packets;
    unsigned flits = 0;  // from the start of a write to the end of the read
    RrArbiter input_arbiter{};
    bool is_wanted = false;
  };

  unsigned queue_of(Port output, Vc vc) const { return (output * vcs_) + vc; }
  unsigned beyond_reserve(unsigned flits) const {
    return std::max(flits, sizes_.reserve_flits) - sizes_.reserve_flits;
  }
  bool admits(const Queue& queue) const;
  void resize(Queue& queue, unsigned flits);
  void request(Port input, const Packet& head);
  void handle(Cycle cycle, const Event& event);
  void admit(Cycle cycle, unsigned index);
  void read(Cycle cycle, Port output, Vc vc);

  CoreSizes sizes_;
  double alpha_;
  unsigned vcs_;
  unsigned longest_flits_;
  Cycle wire_;
  Stop input_stop_;
  Stop refused_stop_;  // the same buffer, of an input in `refused_`
  Stop queue_stop_;
  unsigned pool_free_;
  FifoBank inputs_;
  std::vector<Queue> queues_;     // [output][virtual channel]
  BitMatrix requests_;            // [queue][input]: only of inputs that are free to write
  std::vector<unsigned> wanted_;  // the queues with requests, the oldest first
  Mask refused_;                  // inputs that found a queue full, and have not drained since
  OutputArbiters outputs_;
  EventWheel<Event> events_;
};

}  // namespace flitwise
