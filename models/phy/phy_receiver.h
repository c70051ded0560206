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

  // Before the run: the chip cuts through.
  void deliver_heads() {
    for (Wire& wire : wires_) wire.deliver_heads();
  }

  // Calls link.receive(cycle, port, frame, is_last) and link.receive_head(cycle, port, frame) for what has
  // arrived in this cycle, port by port.
  template <class Link>
  void deliver(Cycle cycle, Link& link) {
    if (!calendar_->receive.due(cycle)) return;
    const Time now = calendar_->clock().edge(cycle);
    calendar_->receive.take(cycle, [&](Port port) {
      wires_[port].read_frames(
          now, [&](const Frame& frame, bool is_last) { link.receive(cycle, port, frame, is_last); },
          [&](const Frame& frame) { link.receive_head(cycle, port, frame); });
    });
  }
  Cycle next_event(Cycle cycle) const { return calendar_->receive.next_after(cycle); }

  // Brings into the host's cache about so many frames of each wire, and the packets that arrive before `end`.
  void warm(Cycle end, std::uint32_t frames) const {
    for (const Wire& wire : wires_) preload(&wire);
    for (const Wire& wire : wires_) wire.preload_for_reader(frames);
    for (const Wire& wire : wires_) wire.preload_packets(calendar_->clock().edge(end));
  }

 private:
  EventCalendar* calendar_;
  std::vector<Wire> wires_;  // by port
};

}  // namespace flitwise
