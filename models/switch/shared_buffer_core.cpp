#include "models/switch/shared_buffer_core.h"

#include <utility>

#include "models/base/check.h"

namespace flitwise {

SharedBufferCore::SharedBufferCore(const CoreContext& context)
    : SwitchCore(context),
      sizes_(context.config, context.radix, context.longest_flits),
      alpha_(context.config.alpha),
      vcs_(context.vcs),
      longest_flits_(context.longest_flits),
      wire_(context.config.wire_cycles),
      input_stop_{context.entry_span("admission"), context.pipeline},
      refused_stop_{input_stop_.span, input_stop_.fixed, WaitCause::kNoCredit},
      queue_stop_{context.inner_span(1, "buffer_write", "output_queue"), context.clock.edge(wire_)},
      pool_free_(sizes_.pool_flits),
      inputs_(context.radix, vcs_),
      queues_(std::size_t{context.radix} * vcs_),
      requests_(queues_.size(), context.radix),
      refused_(empty_mask(context.radix)),
      outputs_(context) {}

void SharedBufferCore::accept(Packet* packet, Port output, Vc output_vc) {
  const Port input = packet->input;
  enter(*packet, output, output_vc);
  if (inputs_.push(input, packet->input_vc, packet)) request(input, *packet);
}

// Room for the longest packet is asked of every one, so that short packets cannot starve long ones.
bool SharedBufferCore::admits(const Queue& queue) const {
  const unsigned drawn = beyond_reserve(queue.flits);
  const unsigned needed = beyond_reserve(queue.flits + longest_flits_) - drawn;
  return needed == 0 || (needed <= pool_free_ && drawn < alpha_ * pool_free_);
}

void SharedBufferCore::resize(Queue& queue, unsigned flits) {
  pool_free_ += beyond_reserve(queue.flits) - beyond_reserve(flits);
  check(pool_free_ <= sizes_.pool_flits, "a shared buffer overflowed, or freed more than it held");
  queue.flits = flits;
}

void SharedBufferCore::request(Port input, const Packet& head) {
  const unsigned index = queue_of(head.output, head.vc);
  set(requests_[index], input);
  if (!std::exchange(queues_[index].is_wanted, true)) wanted_.push_back(index);
}

void SharedBufferCore::handle(Cycle cycle, const Event& event) {
  switch (event.kind) {
    case Event::Kind::kLeftInput:
      release(cycle, event.port, event.vc, event.flits);
      inputs_.finish(event.port);
      inputs_.for_each_head(event.port, [&](const Packet& head) { request(event.port, head); });
      if (inputs_.empty(event.port)) reset(refused_, event.port);
      break;
    case Event::Kind::kReachedQueue:
      queues_[queue_of(event.port, event.vc)].packets.push(event.packet);
      outputs_.request(event.port, event.vc);
      break;
    case Event::Kind::kLeftQueue: {
      Queue& queue = queues_[queue_of(event.port, event.vc)];
      resize(queue, queue.flits - event.flits);
      outputs_.finish(event.port);
      break;
    }
  }
}

void SharedBufferCore::admit(Cycle cycle, unsigned index) {
  Queue& queue = queues_[index];
  const ConstBits requests = requests_[index];
  while (admits(queue)) {
    const unsigned winner =
        queue.input_arbiter.pick(requests.size(), [&](std::size_t w) { return requests[w]; });
    if (winner == RrArbiter::kNone) break;
    queue.input_arbiter.commit(winner);
    const auto input = static_cast<Port>(winner);
    inputs_.for_each_head(
        input, [&](const Packet& head) { reset(requests_[queue_of(head.output, head.vc)], input); });
    const auto [packet, input_vc] = inputs_.take(
        input, [&](const Packet& head, unsigned) { return queue_of(head.output, head.vc) == index; });
    resize(queue, queue.flits + packet->flits);
    const Cycle end =
        start_transfer(cycle, *packet, packet->output, test(refused_, input) ? refused_stop_ : input_stop_);
    events_.add(cycle + wire_,
                {Event::Kind::kReachedQueue, packet->vc, packet->output, packet->flits, packet});
    events_.add(end, {Event::Kind::kLeftInput, input_vc, input, packet->flits, nullptr});
  }
}

void SharedBufferCore::read(Cycle cycle, Port output, Vc vc) {
  Fifo<Packet>& packets = queues_[queue_of(output, vc)].packets;
  Packet* const packet = packets.pop();
  if (packets.empty()) outputs_.withdraw(output, vc);
  const Cycle end = start_transfer(cycle, *packet, output, queue_stop_);
  events_.add(end, {Event::Kind::kLeftQueue, vc, output, packet->flits, nullptr});
  submit(cycle, output, packet);
}

void SharedBufferCore::step(Cycle cycle) {
  events_.take(cycle, [&](const Event& event) { handle(cycle, event); });
  for (const unsigned index : wanted_) admit(cycle, index);
  // An input that one queue admits withdraws from the others, so this comes after all have had their turn.
  for (const unsigned index : wanted_) {
    queues_[index].is_wanted = any(requests_[index]);
    for (std::size_t w = 0; w < refused_.size(); ++w) refused_[w] |= requests_[index][w];
  }
  std::erase_if(wanted_, [&](unsigned index) { return !queues_[index].is_wanted; });
  outputs_.grant([&](Port output, Vc vc) { read(cycle, output, vc); });
}

}  // namespace flitwise
