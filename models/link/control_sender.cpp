#include "models/link/control_sender.h"

#include <algorithm>

namespace flitwise {

void ControlSender::note_fate(Cycle cycle, LinkPort& port, Vc vc, bool survives) {
  if (port.controls_owed == 0) owed_since_[port.index] = cycle;
  port.controls_owed =
      static_cast<VcMask>(survives ? port.controls_owed & ~bit(vc) : port.controls_owed | bit(vc));
  if (port.controls_owed != 0) link_.calendar->transmit.add(std::max(cycle, port.free_cycle), port.index);
}

// A wire on which not even an idle slot survives has failed as surely as one that loses every replay.
void ControlSender::repeat_owed(Cycle cycle, LinkPort& port, Cycle slot) {
  const Time patience = std::max(port.profile->replay_timeout, port.profile->round_trip);
  if (link_.clock.edge(cycle - owed_since_[port.index]) / patience > port.profile->max_replays)
    link_.alarms->raise(link_.clock.edge(cycle), port.index);
  for_each_bit(port.controls_owed, 0, [&](unsigned vc) {
    if (send_in(slot, port, static_cast<Vc>(vc))) port.controls_owed &= ~bit(vc);
  });
}

}  // namespace flitwise
