#include "models/nic/nic.h"

#include <algorithm>

namespace flitwise {
namespace {

constexpr std::string_view kPlace = "nic";

// A packet, and what a fixed frame takes at once.
unsigned send_queue_flits(const ChipDescription& chip) {
  unsigned flits = 0;
  for (const LinkProfile* link : chip.links())
    flits = std::max(flits, link->frame_flits + link->longest_flits);
  return flits;
}

}  // namespace

Nic::Nic(NicDescription description, const ChipContext& context)
    : Chip(description.chip,
           {Clock::from_ghz(description.clock_ghz), send_queue_flits(description.chip), {}, "", kPlace},
           context),
      message_time_(from_ns(1e3 / description.config.messages_per_us)),
      message_span_(context.spans->add({.stages = {{"message_queue"}}, .place = kPlace})),
      directions_{{{.waiting = {clock(), 0}}, {.waiting = {clock(), 0}}}},
      forwarder_({std::nullopt, static_cast<unsigned>(directions_.size()),
                  from_ns(description.config.delay_ns), kPlace},
                 clock(), {&link, nullptr, &router}, context) {
  link.receiver.connect(*this);
}

void Nic::receive(Cycle cycle, Packet* packet) {
  if (packet->is_response()) return forwarder_.receive(cycle, packet);
  Direction& direction = directions_[packet->input];
  const Time turn = std::max(packet->stamp, direction.free_at);
  direction.free_at = turn + message_time_;
  direction.busy += message_time_;
  packet->mark(message_span_, turn);
  direction.waiting.push(cycle, turn, packet);
}

Time Nic::messages_busy(Time now) const {
  Time most = 0;
  for (const Direction& each : directions_)
    most = std::max(most, each.busy - std::max<Time>(0, each.free_at - now));
  return most;
}

void Nic::advance(Time until) {
  run_cycles(until, [this](Cycle cycle) {
    receive_frames(cycle);
    Cycle next = kNever;
    for (Direction& direction : directions_) {
      while (direction.waiting.next_due() <= cycle) forwarder_.receive(cycle, direction.waiting.pop());
      next = std::min(next, direction.waiting.next_due());
    }
    forwarder_.step(cycle);
    transmit_frames(cycle);
    return std::max(cycle + 1, std::min({next, next_port_event(cycle), forwarder_.next_event(cycle)}));
  });
}

}  // namespace flitwise
