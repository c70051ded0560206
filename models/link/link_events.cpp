#include "models/link/link_events.h"

#include <cstdint>

namespace flitwise {

using Level = LinkEvent::Level;

void show_queue(const LinkPort& port, Time now, Vc vc) {
  port.probe.show<Level>(now, Level::Of::kQueue, vc, port.channels[vc].queued_flits);
}

void show_sending_levels(const LinkPort& port, Time now, Vc vc) {
  port.probe.show<Level>(now, Level::Of::kCredits, vc, port.channels[vc].credits.in_use());
  port.probe.show<Level>(now, Level::Of::kReplay, vc, port.sender.unacknowledged());
}

void show_offers(const LinkPort& port, Word channels) {
  for_each_bit(channels, 0, [&](unsigned vc) {
    const LinkChannel& channel = port.channels[vc];
    const Packet& first = *channel.queue.front();
    port.probe.show<LinkEvent::Offer>(first);
    port.probe.show<LinkEvent::Credits>(first.vc, channel.credits,
                                        CreditSender::Inputs{.flits = first.flits});
  });
}

void show_piece(const LinkPort& port, Time now, const Packet* starting, Framer::Inputs in,
                Framer::Outputs out) {
  if (starting != nullptr) {
    show_queue(port, now, starting->vc);
    show_sending_levels(port, now, starting->vc);
  }
  port.probe.show<LinkEvent::Piece>(starting, out.packet_ends, in.close, out.frame_bytes,
                                    port.sender.sequence());
}

void show_push(const LinkPort& port, Time now, FrameBody body) {
  port.probe.show<LinkEvent::Sender>(port.sender, FrameSender::Inputs{.push = true, .body = body}, 0);
  port.probe.show<Level>(now, Level::Of::kReplay, Vc{0}, port.sender.unacknowledged() + 1);
}

void show_control(const LinkPort& port, const Clock& clock, Time arrival, Control control,
                  Cycle timer_origin) {
  const Cycle cycle = clock.ceil(arrival);
  const auto vc = control.vc();
  CreditSender credits = port.channels[vc].credits;
  port.probe.show<LinkEvent::TimerRan>(cycle, port.sender, cycle - timer_origin);
  port.probe.show<LinkEvent::ControlRead>(control);
  port.probe.show<LinkEvent::Credits>(vc, credits,
                                      CreditSender::Inputs{.update = true, .freed = control.freed()});
  port.probe.show<LinkEvent::Sender>(
      port.sender, FrameSender::Inputs{.ack = true, .expected = control.expected(), .nacks = control.nacks()},
      cycle - timer_origin);
  credits.update(control.freed());
  port.probe.show<Level>(clock.edge(cycle), Level::Of::kCredits, vc, credits.in_use());
  port.probe.show<Level>(clock.edge(cycle), Level::Of::kReplay, vc,
                         port.sender.unacknowledged_after(control.expected()));
}

void show_buffer(const LinkPort& port, Time now, Vc vc, CreditReceiver::Inputs in) {
  const CreditReceiver& buffer = port.channels[vc].buffer;
  port.probe.show<LinkEvent::Buffer>(vc, buffer, in);
  port.probe.show<Level>(now, Level::Of::kBuffer, vc, buffer.eval().occupancy + in.arriving - in.leaving);
}

void show_arrival(const LinkPort& port, const Frame& frame, ReplayReceiver::Inputs in) {
  port.probe.show<LinkEvent::Receiver>(port.receiver, in);
  port.probe.show<LinkEvent::FrameArrived>(frame, port.receiver.eval(in).accept);
}

}  // namespace flitwise
