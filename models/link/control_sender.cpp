#include "models/link/control_sender.h"

#include <algorithm>
#include <bit>

namespace flitwise {

void ControlSender::defer(Cycle cycle, LinkPort& port, VcMask counts, bool is_urgent) {
  Owed& owed = owed_[port.index];
  if (port.controls_owed == 0) owed = {.due = kNever};
  owed.counts |= counts;
  // An ACK alone goes in a control of the first channel.
  port.controls_owed |= std::max<VcMask>(owed.counts, 1);
  const Cycle due = cycle + (is_urgent ? 0 : link_.clock.floor(port.profile->control_interval));
  if (due >= owed.due) return;
  owed.due = due;
  link_.calendar->transmit.add(std::max(due, port.free_cycle), port.index);
}

void ControlSender::note_fate(Cycle cycle, LinkPort& port, Vc vc, bool survives) {
  if (port.controls_owed == 0) owed_[port.index] = {.due = cycle};
  port.controls_owed =
      static_cast<VcMask>(survives ? port.controls_owed & ~bit(vc) : port.controls_owed | bit(vc));
  if (port.controls_owed != 0) link_.calendar->transmit.add(std::max(cycle, port.free_cycle), port.index);
}

Cycle ControlSender::send_owed(Cycle cycle, LinkPort& port, Cycle slot) {
  const LinkProfile& profile = *port.profile;
  Owed& owed = owed_[port.index];
  // A wire on which no control survives has failed as surely as one that loses every replay.
  const Time patience = std::max(profile.replay_timeout, profile.round_trip);
  if (const Time late = link_.clock.edge(cycle - owed.due);
      late > patience && late / patience > profile.max_replays)
    link_.alarms->raise(link_.clock.edge(cycle), port.index);

  const int messages = std::max(1, std::popcount(owed.counts) + (port.ack_is_new ? 1 : 0));
  const Cycle slots = profile.slot_size.ceil(Cycle{messages} * profile.control_bytes);
  for_each_bit(port.controls_owed, 0, [&](unsigned vc) {
    if (send_in(slot + std::max<Cycle>(0, slots - 1), port, static_cast<Vc>(vc)))
      port.controls_owed &= ~bit(vc);
  });
  owed.counts &= port.controls_owed;
  return slots;
}

}  // namespace flitwise
