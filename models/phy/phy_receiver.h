#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/kernel/wire.h"

namespace flitwise {

// The receiving side of all a chip's ports. It holds each frame until it has been decoded, and takes it into
// the chip's clock domain at the next edge.
class PhyReceiver {
 public:
  PhyReceiver(EventCalendar& calendar, std::size_t ports) : calendar_(&calendar), wires_(ports) {
    for (Port port = 0; Wire & wire : wires_) wire.attach(calendar, port++);
  }

  Wire& wire(Port port) { return wires_[port]; }

  // Calls link.receive(cycle, port, frame, is_last) for the frames of this cycle, port by port.
  template <class Link>
  void deliver(Cycle cycle, Link& link) {
    if (!calendar_->receive.due(cycle)) return;
    calendar_->receive.take(cycle, [&](unsigned port) {
      wires_[port].read_frames(cycle, [&](const Frame& frame, bool is_last) {
        link.receive(cycle, static_cast<Port>(port), frame, is_last);
      });
    });
  }
  Cycle next_event(Cycle cycle) const { return calendar_->receive.next_after(cycle); }

  // Brings into the host's cache about so many frames of each wire, and the packets that arrive before `end`.
  void warm(Cycle end, std::uint32_t frames) const {
    for (const Wire& wire : wires_) preload(&wire);
    for (const Wire& wire : wires_) wire.preload_for_reader(frames);
    for (const Wire& wire : wires_) wire.preload_packets(end);
  }

 private:
  EventCalendar* calendar_;
  std::vector<Wire> wires_;  // by port
};

}  // namespace flitwise
