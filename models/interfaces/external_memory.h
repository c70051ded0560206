#pragma once

#include "models/protocol/packet.h"

namespace flitwise {

// A model outside the GPU that stands for part of its memory.
class ExternalMemory {
 public:
  virtual ~ExternalMemory() = default;

  // Returns whether it takes the request, which reaches it at `time`. It later hands the packet back to the
  // GPU.
  virtual bool take(Time time, Packet* request) = 0;
};

}  // namespace flitwise
