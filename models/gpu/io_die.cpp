#include "models/gpu/io_die.h"

#include <algorithm>

namespace flitwise {
namespace {

DieLink::Description die_link(const IoDie::Description& die, SpanTable& spans) {
  const Time latency = from_ns(die.config.latency_ns);
  return {
      die.config.gbyte_per_s,
      latency,
      static_cast<unsigned>(die.config.buffer_flits.value_or(0)),
      die.format,
      spans.add({.order = 3, .stages = {{"die_queue"}}, .place = IoDie::kPlace}),
      spans.add({.order = 4, .stages = {{"serialise"}, {"die_to_die", latency}}, .place = IoDie::kPlace})};
}

}  // namespace

IoDie::IoDie(const Description& description, Clock clock, LinkClient& transaction, const ChipContext& context)
    : transaction_(&transaction),
      queue_flits_(description.queue_flits),
      inward_(die_link(description, *context.spans), context.vcs, clock),
      outward_(die_link(description, *context.spans), context.vcs, clock),
      outputs_(description.ports, context.vcs),
      room_(context.vcs, description.ports),
      backlogs_(std::size_t{description.ports} * context.vcs) {}

void IoDie::connect(LinkService& ports) {
  ports_ = &ports;
  next_event(0);
}

// A port that is full takes no more of the buffer that all ports share.
void IoDie::look_at_room(Vc vc) {
  if (outward_.queued_flits(vc) < queue_flits_) {
    std::ranges::copy(ports_->room()[vc], room_[vc].begin());
  } else {
    std::ranges::fill(room_[vc], 0);
  }
}

void IoDie::submit(Cycle /*cycle*/, Port port, Packet* packet) {
  packet->output = port;
  backlogs_[(port * room_.height()) + packet->vc] += packet->flits;
  outward_.push(packet);
  look_at_room(packet->vc);
}

void IoDie::step_inward(Cycle cycle) {
  inward_.step(
      cycle,
      [&](const Packet& packet) {
        if (packet.flits != 0) ports_->release(cycle, packet.input, packet.vc, packet.flits);
      },
      [&](Packet* packet) { transaction_->receive(cycle, packet); });
}

void IoDie::step_outward(Cycle cycle) {
  outward_.step(cycle, [](const Packet&) {}, [&](Packet* packet) { outputs_.push(packet); });
  outputs_.send_all(ports_->room(), [&](Packet* packet) {
    outward_.release(cycle, packet->vc, packet->flits);
    backlogs_[(packet->output * room_.height()) + packet->vc] -= packet->flits;
    ports_->submit(cycle, packet->output, packet);
  });
}

Cycle IoDie::next_event(Cycle cycle) {
  for (Vc vc = 0; vc < static_cast<Vc>(room_.height()); ++vc) look_at_room(vc);
  return outputs_.can_send(ports_->room()) ? cycle + 1
                                           : std::min(inward_.next_event(), outward_.next_event());
}

}  // namespace flitwise
