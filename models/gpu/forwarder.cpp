#include "models/gpu/forwarder.h"

namespace flitwise {

Forwarder::Forwarder(GpuId gpu, unsigned ports, Time delay, Clock clock, Neighbours neighbours,
                     const ChipContext& context)
    : gpu_(gpu),
      vcs_(context.vcs),
      clock_(clock),
      span_(context.spans->add({.stages = {{"forward", delay}, {"forward_queue"}}})),
      neighbours_(neighbours),
      room_(&neighbours.link->room()),
      losses_(context.loss_reporter(clock)),
      pipeline_(clock, delay),
      queues_(std::size_t{ports} * vcs_),
      waiting_(vcs_, ports) {}

void Forwarder::receive(Cycle cycle, Packet* packet) {
  if (packet->dst == gpu_) {
    neighbours_.local->receive(cycle, packet);
    return;
  }
  if (!is_unpacking_) last_hold_ = holds_.take({});
  Hold& hold = holds_[last_hold_];
  hold = {packet->input, packet->vc, packet->flits, static_cast<std::uint16_t>(hold.users + 1)};
  // Of a bundle, only the last member has flits.
  is_unpacking_ = packet->flits == 0;
  pipeline_.push(cycle, packet->stamp, {packet, last_hold_});
}

void Forwarder::let_go(Cycle cycle, std::uint32_t hold) {
  Hold& held = holds_[hold];
  if (--held.users != 0) return;
  neighbours_.link->release(cycle, held.port, held.vc, held.flits);
  holds_.give_back(hold);
}

void Forwarder::route(Cycle cycle, const Entry& entry) {
  Packet* const packet = entry.packet;
  const Port output = neighbours_.router->choose(*packet);
  if (output == kNoPort) {
    let_go(cycle, entry.hold);
    losses_.discard(cycle, packet);
    return;
  }
  packet->vc = neighbours_.router->next_channel(*packet, output);
  packet->output = output;
  queue(output, packet->vc).push(entry);
  set(waiting_[packet->vc], output);
}

void Forwarder::send(Cycle cycle, Port port, unsigned vc) {
  Ring<Entry>& entries = queue(port, vc);
  while (!entries.empty() && test((*room_)[vc], port)) {
    const Entry entry = entries.pop();
    let_go(cycle, entry.hold);
    entry.packet->mark(span_, clock_.edge(cycle));
    neighbours_.link->submit(cycle, port, entry.packet);
  }
  if (entries.empty()) reset(waiting_[vc], port);
}

void Forwarder::step(Cycle cycle) {
  while (pipeline_.next_due() <= cycle) route(cycle, pipeline_.pop());
  for (unsigned vc = 0; vc < vcs_; ++vc) {
    for (std::size_t w = 0; w < waiting_[vc].size(); ++w) {
      for_each_bit(waiting_[vc][w] & (*room_)[vc][w], w,
                   [&](unsigned port) { send(cycle, static_cast<Port>(port), vc); });
    }
  }
}

Cycle Forwarder::next_event(Cycle cycle) const {
  for (unsigned vc = 0; vc < vcs_; ++vc) {
    for (std::size_t w = 0; w < waiting_[vc].size(); ++w) {
      if ((waiting_[vc][w] & (*room_)[vc][w]) != 0) return cycle + 1;
    }
  }
  return pipeline_.next_due();
}

}  // namespace flitwise
