#pragma once

#include <cstdint>

#include "models/blocks/linked_queues.h"
#include "models/interfaces/wait_cause.h"
#include "models/protocol/packet.h"

namespace flitwise {

// What the probe of a switch core shows. A packet's address only names it: it may be gone.
struct CoreEvent {
  // A packet leaves a buffer of the core.
  struct Waited {
    Port output;
    Vc vc;
    WaitCause cause;
    Time time;
  };
  // To the link layer.
  struct Departure {
    const Packet* packet;
    Port output;
    Vc vc;
    std::uint16_t flits;
  };
  // Of a receive buffer.
  struct Release {
    Port input;
    Vc vc;
    unsigned flits;
  };

  // The rest are a crossbar's, in the order of a cycle. This one comes just before the push.
  struct Arrival {
    Packet* packet;
    Port input;
    Vc input_vc;
    Port output;
    Vc output_vc;
    std::uint16_t flits;
    Cycle cycles;  // of its crossing
    const LinkedQueues<Packet>* queues;
    unsigned queue;
  };
  // `room` is the link layer's, by virtual channel.
  struct Allocating {
    Cycle cycle;
    const BitMatrix& room;
  };
  // An input has been granted, and is about to pop the queue of the channel that has won.
  struct Granted {
    Cycle cycle;
    Port input;
    Word channels;
    unsigned winner;
    const LinkedQueues<Packet>& queues;
    unsigned queue;
  };
  struct Stepped {
    Cycle cycle;
  };
  // The room stays so in the cycles that are left out.
  struct Sleeping {
    const BitMatrix& room;
  };
};

}  // namespace flitwise
