#include "models/chip/forwarder.h"

#include <utility>

namespace flitwise {

Forwarder::Forwarder(const Description& description, Clock clock, Neighbours neighbours,
                     const ChipContext& context)
    : gpu_(description.gpu),
      clock_(clock),
      span_(context.spans->add({.order = 1,
                                .stages = {{"forward", description.delay}, {"forward_queue"}},
                                .place = description.place})),
      next_(neighbours),
      routing_(*neighbours.router, *neighbours.link, *neighbours.link, clock, description.delay, context),
      outputs_(description.ports, context.vcs) {}

void Forwarder::receive(Cycle cycle, Packet* packet) {
  passes_on(*packet) ? routing_.receive(cycle, packet) : next_.local->receive(cycle, packet);
}

void Forwarder::step(Cycle cycle) {
  routing_.step(
      cycle, [](Packet*) { return false; },
      [&](Packet* packet, Port /*output*/, Vc vc) {
        packet->input_vc = std::exchange(packet->vc, vc);
        packet->flags.travels_alone = true;
        outputs_.push(packet);
      });
  outputs_.send_all(next_.link->room(), [&](Packet* packet) {
    next_.link->release(cycle, packet->input, packet->input_vc, packet->flits);
    packet->mark(span_, clock_.edge(cycle));
    next_.link->submit(cycle, packet->output, packet);
  });
}

}  // namespace flitwise
