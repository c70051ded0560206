#pragma once

#include "models/base/ids.h"

namespace flitwise {

// Which destinations a GPU reaches through its NIC, where packets have a size of their own.
struct NodeReach {
  bool is_remote(GpuId dst) const { return dst - first >= count; }

  // The endpoints of its own node.
  unsigned first = 0;
  unsigned count = kMaxGpus;
  unsigned nic_packet_bytes = 1;
};

}  // namespace flitwise
