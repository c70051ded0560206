#include "models/switch/crossbar_core.h"

#include <algorithm>
#include "models/routing/policies.h"

namespace flitwise {

CrossbarCore::CrossbarCore(const CoreContext& context)
    : SwitchCore(context),
      voq_(context.config.architecture == Architecture::kVoq),
      radix_(context.radix),
      vcs_(context.vcs),
      queue_{context.entry_span("input_queue"), context.pipeline},
      link_room_(&context.link->room()),
      room_(context.classes.count > 1 ? &class_room_ : link_room_),
      inputs_(radix_, Input{.queues = LinkedQueues<Packet>(voq_ ? context.vcs * radix_ : context.vcs)}),
      requesters_(std::size_t{context.vcs} * radix_, radix_),
      requested_(context.vcs, radix_),
      free_inputs_(full_mask(radix_)),
      free_outputs_(full_mask(radix_)),
      crossings_(radix_),

      classes_(context.classes, radix_),
      class_room_(*link_room_),
      allocator_(make_allocator(
          context.config.allocator, *context.policies,
          {{context.chip, radix_, context.seed}, this, static_cast<unsigned>(context.config.iterations)})),
      request_(radix_, radix_),
      ready_outputs_(empty_mask(radix_)) {}

inline void CrossbarCore::add_request(unsigned vc, Port input, Port output) {
  set(requesters(vc, output), input);
  set(requested_[vc], output);
  used_vcs_ = std::max(used_vcs_, vc + 1);
}

inline void CrossbarCore::drop_request(unsigned vc, Port input, Port output) {
  reset(requesters(vc, output), input);
  if (!any(requesters(vc, output))) reset(requested_[vc], output);
}

void CrossbarCore::accept(Packet* packet, Port output, Vc output_vc) {
  enter(*packet, output, output_vc);
  ++queued_;
  const Port input = packet->input;
  const Vc input_vc = packet->input_vc;
  LinkedQueues<Packet>& queues = inputs_[input].queues;
  const unsigned queue = queue_of(voq_ ? output_vc : input_vc, output);
  if (probe.is_watched())
    probe.show<CoreEvent::Arrival>(packet, input, input_vc, output, output_vc, packet->flits,
                                   transfer_cycles(*packet), &queues, queue);
  // The masks are in the host's cache; most of the queues are not.
  if (voq_ ? test(requesters(output_vc, output), input) : !queues.empty(queue)) {
    queues.push(queue, packet);
  } else {
    queues.push_first(queue, packet);
    add_request(output_vc, input, output);
    used_vcs_ = std::max(used_vcs_, input_vc + 1U);
  }
}

inline Word CrossbarCore::ready_outputs(std::size_t word) const {
  Word wanted = 0;
  for (unsigned vc = 0; vc < used_vcs_; ++vc) wanted |= requested_[vc][word] & (*link_room_)[vc][word];
  return wanted & free_outputs_[word];
}

inline void CrossbarCore::finish_crossing(Cycle cycle, Port input) {
  const Input& from = inputs_[input];
  if (from.end > cycle) {
    crossings_.add(from.end, input);
    return;
  }
  set(free_inputs_, input);
  set(free_outputs_, from.output);
  release(cycle, input, from.vc, from.flits);
}

inline Word CrossbarCore::offered_channels(Port input, Port output) const {
  if (voq_ && (ready_vcs_ & (ready_vcs_ - 1)) == 0) return ready_vcs_;
  Word channels = 0;
  for (unsigned vc = 0; vc < used_vcs_; ++vc) {
    if (voq_) {
      channels |=
          static_cast<Word>(test(requesters_[(vc * radix_) + output], input) && test((*room_)[vc], output))
          << vc;
    } else if (const Packet* const head = inputs_[input].queues.front(vc)) {
      channels |= static_cast<Word>(head->output == output && test((*room_)[head->vc], output)) << vc;
    }
  }
  return channels;
}

PacketInfo CrossbarCore::head(Port input, Port output) const {
  const Input& from = inputs_[input];
  return from.queues.front(queue_of(from.channel_arbiter.pick(offered_channels(input, output)), output))
      ->info();
}

inline Packet* CrossbarCore::take(Cycle cycle, Port input, Port output) {
  Input& from = inputs_[input];
  const Word channels = offered_channels(input, output);
  const unsigned winner = from.channel_arbiter.pick(channels);
  from.channel_arbiter.commit(winner);
  const unsigned queue = queue_of(winner, output);
  probe.show<CoreEvent::Granted>(cycle, input, channels, winner, from.queues, queue);
  Packet* const packet = from.queues.pop(queue);
  if (voq_) {
    if (from.queues.empty(queue)) drop_request(winner, input, output);
    return packet;
  }
  // The head of another FIFO may stand behind the same request.
  drop_request(packet->vc, input, output);
  for (unsigned vc = 0; vc < used_vcs_; ++vc) {
    if (const Packet* const head = from.queues.front(vc)) add_request(head->vc, input, head->output);
  }
  return packet;
}

inline void CrossbarCore::cross(Cycle cycle, Port input, Port output) {
  Input& from = inputs_[input];
  Packet* const packet = take(cycle, input, output);
  --queued_;
  classes_.commit_channel(output, packet->vc);
  from.vc = packet->input_vc;
  from.output = output;
  from.flits = packet->flits;
  from.end = start_transfer(cycle, *packet, output, queue_);
  reset(free_inputs_, input);
  reset(free_outputs_, output);
  crossings_.add(from.end, input);
  submit(cycle, output, packet);
}

// Each output leaves room for one class, of those that a free input has for it.
void CrossbarCore::choose_classes() {
  class_room_ = *link_room_;
  for (std::size_t word = 0; word < free_outputs_.size(); ++word) {
    for_each_bit(ready_outputs(word), word, [&](unsigned output) {
      Word offered = 0;
      for (unsigned vc = 0; vc < used_vcs_; ++vc) {
        Word inputs = 0;
        for (std::size_t w = 0; w < free_inputs_.size(); ++w)
          inputs |= requesters(vc, output)[w] & free_inputs_[w];
        if (inputs != 0 && test(class_room_[vc], output)) offered |= bit(vc);
      }
      if (offered == 0) return;
      for_each_bit(offered & ~classes_.pick_channels(output, offered), 0,
                   [&](unsigned vc) { reset(class_room_[vc], output); });
    });
  }
}

// Of the ready outputs, over the channels that have room.
inline void CrossbarCore::merge_requests() {
  const std::size_t words = ready_outputs_.size();
  for (std::size_t word = 0; word < words; ++word) {
    Word untouched = ready_outputs_[word];
    for (unsigned vc = 0; vc < used_vcs_; ++vc) {
      const Word outputs = ready_outputs_[word] & requested_[vc][word] & (*room_)[vc][word];
      for_each_bit(outputs, word, [&](unsigned output) {
        const Word kept = (untouched & bit(output)) != 0 ? 0 : ~Word{0};
        const Word* const inputs = requesters(vc, output).data();
        Word* const row = request_[output].data();
        for (std::size_t w = 0; w < words; ++w) row[w] = (row[w] & kept) | inputs[w];
      });
      untouched &= ~outputs;
    }
  }
}

// Finds the ready outputs, and returns the rows of their requests; null if there is none.
inline const Word* CrossbarCore::gather_requests() {
  Word ready_vcs = 0;
  for (std::size_t w = 0; w < ready_outputs_.size(); ++w) {
    Word ready = 0;
    for (unsigned vc = 0; vc < used_vcs_; ++vc) {
      const Word outputs = requested_[vc][w] & (*room_)[vc][w] & free_outputs_[w];
      ready |= outputs;
      if (outputs != 0) ready_vcs |= bit(vc);
    }
    ready_outputs_[w] = ready;
  }
  ready_vcs_ = ready_vcs;
  if (ready_vcs == 0) return nullptr;
  if ((ready_vcs & (ready_vcs - 1)) == 0) return requesters(std::countr_zero(ready_vcs), 0).data();
  merge_requests();
  return request_[0].data();
}

inline void CrossbarCore::allocate(Cycle cycle) {
  const Word* const requests = gather_requests();
  if (requests == nullptr) return;
  grants_.clear();
  allocator_->allocate({cycle, free_inputs_, ready_outputs_, requests}, grants_);
  for (const auto [input, output] : grants_) cross(cycle, input, output);
}

void CrossbarCore::step(Cycle cycle) {
  if (crossings_.due(cycle)) {
    crossings_.take(cycle, [&](unsigned input) { finish_crossing(cycle, static_cast<Port>(input)); });
  }
  if (room_ != link_room_) choose_classes();
  probe.show<CoreEvent::Allocating>(cycle, *room_);
  if (queued_ != 0) allocate(cycle);
  probe.show<CoreEvent::Stepped>(cycle);
}

Cycle CrossbarCore::next_event(Cycle cycle) const {
  probe.show<CoreEvent::Sleeping>(*link_room_);
  for (std::size_t w = 0; queued_ != 0 && w < ready_outputs_.size(); ++w) {
    if (ready_outputs(w) != 0) return cycle + 1;
  }
  return crossings_.next_after(cycle);
}

}  // namespace flitwise
