#pragma once

#include <vector>

#include "models/fabric/fabric.h"
#include "testbench/results/channel_counters.h"

namespace flitwise {

// Counts for each virtual channel of a port, from what the port's probe shows.
class PortCounters {
 public:
  // Before the run. It must then stay where it is.
  PortCounters(Chip& chip, Port port);
  PortCounters(const PortCounters&) = delete;
  PortCounters& operator=(const PortCounters&) = delete;

  ChannelCounters& operator[](Vc vc) { return channels_[vc]; }
  const ChannelCounters& operator[](Vc vc) const { return channels_[vc]; }

 private:
  void count_sent(const Packet& packet);
  void find_causes(Cycle cycle);

  const LinkPort* port_;
  Clock clock_;
  Cycle replay_end_ = 0;  // of the last frame that was repeated
  std::vector<ChannelCounters> channels_;
};

}  // namespace flitwise
