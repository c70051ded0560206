#include "models/switch/crossbar_core.h"

#include <algorithm>

namespace flitwise {

CrossbarCore::CrossbarCore(const CoreContext& context)
    : SwitchCore(context),
      voq_(context.config.architecture == Architecture::kVoq),
      radix_(context.radix),
      vcs_(context.vcs),
      queue_{context.entry_span("input_queue"), context.pipeline},
      room_(&context.link->room()),
      inputs_(radix_, Input{.queues = LinkedQueues<Packet>(voq_ ? context.vcs * radix_ : context.vcs)}),
      requesters_(std::size_t{context.vcs} * radix_, radix_),
      requested_(context.vcs, radix_),
      free_inputs_(full_mask(radix_)),
      free_outputs_(full_mask(radix_)),
      crossings_(radix_),
      stored_(stores() ? radix_ : 0),
      allocator_(radix_, context.config.iterations),
      request_(radix_, radix_),
      ready_outputs_(empty_mask(radix_)),
      commit_all_(full_mask(radix_)),
      matching_(radix_) {}

CrossbarTaps& CrossbarCore::taps() {
  if (!taps_) {
    taps_ = std::make_unique<CrossbarTaps>(radix_, vcs_, link());
    divert_link(*taps_);
  }
  return *taps_;
}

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
  const Port input = packet->port;
  const Vc input_vc = packet->vc;
  LinkedQueues<Packet>& queues = inputs_[input].queues;
  const unsigned queue = voq_ ? voq_of(output_vc, output) : input_vc;
  packet->port = voq_ ? input_vc : output;
  packet->vc = output_vc;
  enter(*packet, input, output);
  if (taps_) [[unlikely]] {
    taps_->before_push({packet, input, input_vc, output, output_vc, packet->flits, transfer_cycles(*packet)},
                       queues, queue, packet);
  }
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
  for (unsigned vc = 0; vc < used_vcs_; ++vc) wanted |= requested_[vc][word] & (*room_)[vc][word];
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
  link().release(cycle, input, from.vc, from.flits);
  if (stores()) submit(cycle, from.output, stored_[input]);
}

inline Packet* CrossbarCore::take_from_voq(Port input, Port output) {
  Input& from = inputs_[input];
  Word channels = used_vcs_ == 1 ? 1 : 0;
  for (unsigned vc = 0; used_vcs_ > 1 && vc < used_vcs_; ++vc) {
    channels |= static_cast<Word>(test(requesters(vc, output), input) && test((*room_)[vc], output)) << vc;
  }
  const unsigned vc = from.channel_arbiter.pick(channels);
  from.channel_arbiter.commit(vc);
  if (taps_) [[unlikely]] {
    taps_->before_pop(input, channels, vc, from.queues, voq_of(vc, output));
  }
  Packet* const packet = from.queues.pop(voq_of(vc, output));
  if (from.queues.empty(voq_of(vc, output))) drop_request(vc, input, output);
  from.vc = static_cast<Vc>(packet->port);
  return packet;
}

Packet* CrossbarCore::take_from_fifo(Port input, Port output) {
  Input& from = inputs_[input];
  Word channels = 0;
  for (unsigned vc = 0; vc < used_vcs_; ++vc) {
    const Packet* const head = from.queues.front(vc);
    if (head != nullptr && head->port == output && test((*room_)[head->vc], output)) channels |= bit(vc);
  }
  from.vc = static_cast<Vc>(from.channel_arbiter.pick(channels));
  from.channel_arbiter.commit(from.vc);
  if (taps_) [[unlikely]] {
    taps_->before_pop(input, channels, from.vc, from.queues, from.vc);
  }
  Packet* const packet = from.queues.pop(from.vc);
  // The head of another FIFO may stand behind the same request.
  drop_request(packet->vc, input, output);
  for (unsigned vc = 0; vc < used_vcs_; ++vc) {
    if (const Packet* const head = from.queues.front(vc)) add_request(head->vc, input, head->port);
  }
  return packet;
}

inline void CrossbarCore::cross(Cycle cycle, Port input, Port output) {
  Input& from = inputs_[input];
  Packet* const packet = voq_ ? take_from_voq(input, output) : take_from_fifo(input, output);
  from.output = output;
  from.flits = packet->flits;
  from.end = start_transfer(cycle, *packet, output, queue_).end;
  reset(free_inputs_, input);
  reset(free_outputs_, output);
  crossings_.add(from.end, input);
  if (stores()) {
    stored_[input] = packet;
  } else {
    submit(cycle, output, packet);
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

inline void CrossbarCore::allocate(Cycle cycle) {
  Word some = 0;
  for (std::size_t w = 0; w < ready_outputs_.size(); ++w) some |= ready_outputs_[w] = ready_outputs(w);
  if (some == 0) return;
  // The rows of the first channel come first.
  if (used_vcs_ > 1) merge_requests();
  const IslipAllocator::Inputs in{.request = used_vcs_ > 1 ? &request_ : &requesters_,
                                  .input_ready = free_inputs_,
                                  .output_ready = ready_outputs_,
                                  .commit = commit_all_};
  allocator_.eval(in, matching_);
  if (lockstep_ != nullptr) lockstep_->compare(cycle, in, matching_);
  allocator_.tick(in, matching_);
  for (const IslipAllocator::Match& match : matching_.matches()) cross(cycle, match.input, match.output);
}

void CrossbarCore::step(Cycle cycle) {
  if (crossings_.due(cycle)) {
    crossings_.take(cycle, [&](unsigned input) { finish_crossing(cycle, static_cast<Port>(input)); });
  }
  if (taps_) [[unlikely]] {
    taps_->before_allocation(cycle);
  }
  allocate(cycle);
  if (taps_) [[unlikely]] {
    taps_->after_step();
  }
}

Cycle CrossbarCore::next_event(Cycle cycle) const {
  if (taps_) [[unlikely]] {
    taps_->before_sleep();
  }
  for (std::size_t w = 0; w < ready_outputs_.size(); ++w) {
    if (ready_outputs(w) != 0) return cycle + 1;
  }
  return crossings_.next_after(cycle);
}

}  // namespace flitwise
