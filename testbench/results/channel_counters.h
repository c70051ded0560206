#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "models/base/time.h"
#include "models/interfaces/wait_cause.h"

namespace flitwise {

// The counters of one port's virtual channel. Occupancy and waiting are integrals over time, which are
// brought up to date only when a level changes.
class ChannelCounters {
 public:
  struct Totals {
    std::uint64_t packets = 0;  // first transmissions
    std::uint64_t flits = 0;
    double wire_ns = 0;
    Wide flit_time = 0;  // in the receive buffer
    std::uint32_t peak_flits = 0;
    std::array<Wide, kWaitCauses> waiting{};  // summed over packets
  };

  void set_occupancy(Time now, std::uint32_t flits) {
    totals_.flit_time += static_cast<Wide>(occupancy_) * advance(occupancy_since_, now);
    totals_.peak_flits = std::max(totals_.peak_flits, flits);
    occupancy_ = flits;
  }

  // From now on, the packets in the transmit queue wait for this reason.
  void set_cause(Time now, WaitCause cause) {
    settle_queue(now);
    cause_ = cause;
  }
  void enqueue(Time now) {
    settle_queue(now);
    ++queued_;
  }
  void send(Time now, unsigned flits, double wire_ns) {
    settle_queue(now);
    --queued_;
    ++totals_.packets;
    totals_.flits += flits;
    totals_.wire_ns += wire_ns;
  }
  void discard_queue(Time now) {
    settle_queue(now);
    queued_ = 0;
  }
  void add_wait(WaitCause cause, Wide time) { totals_.waiting.at(static_cast<std::size_t>(cause)) += time; }

  Totals totals(Time now) const {
    ChannelCounters settled = *this;
    settled.set_occupancy(now, occupancy_);
    settled.settle_queue(now);
    return settled.totals_;
  }

 private:
  // Moves `since` up to `now`, never back, and returns the step.
  static Time advance(Time& since, Time now) {
    const Time step = std::max<Time>(0, now - since);
    since += step;
    return step;
  }
  void settle_queue(Time now) { add_wait(cause_, static_cast<Wide>(queued_) * advance(queue_since_, now)); }

  Totals totals_;
  Time occupancy_since_ = 0;
  Time queue_since_ = 0;
  std::uint32_t occupancy_ = 0;
  std::uint32_t queued_ = 0;
  WaitCause cause_ = WaitCause::kArbitration;
};

}  // namespace flitwise
