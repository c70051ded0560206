#include "models/gpu/issue_unit.h"

#include <algorithm>

#include "models/base/check.h"

namespace flitwise {

IssueUnit::IssueUnit(const GpuConfig& config, NodeReach reach, const MemoryNodes& memory_nodes, Clock clock,
                     const ChipContext& context)
    : clock_(clock),
      on_die_(from_ns(config.on_die_ns)),
      packets_(context.packets),
      source_span_(context.spans->add({.stages = {{"on_die", on_die_}, {"issue"}}})),
      turn_span_(context.spans->add({.stages = {{"on_die"}}})),
      return_span_(
          context.spans->add({.site = Span::Site::kEnd, .stages = {{"clock_sync"}, {"on_die", on_die_}}})),
      paces_{EnginePace(config.compute_gbyte_per_s, config.write_gbyte_per_s),
             EnginePace(config.copy_gbyte_per_s, config.write_gbyte_per_s)},
      classes_(context.classes, 1),
      first_memory_node_(memory_nodes.first),
      in_memory_node_(from_ns(memory_nodes.config.on_die_ns)) {
  for (unsigned each = 0; each < context.classes.count; ++each) {
    engines_.emplace_back(config.compute_packet_bytes, reach, config.compute_requests, config.engine_contexts,
                          config.engine_turn_bytes);
    engines_.emplace_back(config.copy_packet_bytes, reach, config.copy_requests, config.engine_contexts,
                          config.engine_turn_bytes);
  }
}

void IssueUnit::connect(TransactionService& transaction, const DestinationGate* gate) {
  transaction_ = &transaction;
  gate_ = gate;
}

void IssueUnit::add_stream(Workload& workload, TrafficClass traffic_class) {
  check(streams_.size() < Engine::kMaxStreams && 2U * traffic_class < engines_.size(),
        "a GPU was given a workload for which it has no stream or no class");
  if (streams_.empty() && workload.mixes_classes() && classes_.has_classes())
    backlog_ = std::make_unique<ClassBacklog>(engines_.size() / 2);
  has_several_streams_ = !streams_.empty();
  look_ahead(streams_.emplace_back(Stream{.workload = &workload, .traffic_class = traffic_class}));
}

void IssueUnit::look_ahead(Stream& stream) {
  const Time issue = stream.staged ? kNever : stream.workload->next_issue();
  // After a skip, what has waited all along was issued before the fabric's time began.
  stream.due = issue == kNever ? kNever : clock_.ceil(std::max<Time>(0, issue + on_die_));
  next_due_ = stream.due;
  if (!has_several_streams_) return;
  for (const Stream& each : streams_) next_due_ = std::min(next_due_, each.due);
}

[[gnu::always_inline]] inline bool IssueUnit::can_admit(const Operation& op, unsigned stream) const {
  if (gate_ != nullptr && !gate_->is_open(op.dst, op.traffic_class)) return false;
  if (busy_ == 0) return true;
  bool can = engines_[engine_of(op.traffic_class, op.kind)].has_room(stream);
  for_each_bit(busy_, 0, [&](unsigned engine) { can = can && !engines_[engine].overlaps(op); });
  return can;
}

[[gnu::always_inline]] inline void IssueUnit::start(const Operation& op, std::uint8_t stream) {
  const std::uint32_t number =
      op.flags.posted ? posted_count_++
                      : outstanding_.take(Outstanding{op.id, op.issued, op.address, op.data, op.bytes});
  const unsigned engine = engine_of(op.traffic_class, op.kind);
  engines_[engine].add(op, number, stream);
  busy_ |= bit(engine);
}

void IssueUnit::admit_by_class(const Operation& op) {
  if (!backlog_->holds_up(op) && can_admit(op, 0)) return start(op, 0);
  backlog_->push(op);
  ++waiting_;
}

void IssueUnit::admit_backlog() {
  for (TrafficClass each = 0; 2U * each < engines_.size(); ++each) {
    for (; backlog_->is_free(each) && can_admit(backlog_->front(each), 0); --waiting_)
      start(backlog_->pop(each), 0);
  }
}

// Returns whether the stream has moved on.
inline bool IssueUnit::admit_from(Cycle cycle, std::uint8_t index) {
  Stream& stream = streams_[index];
  Operation& op = stream.op;
  if (stream.staged) {
    --waiting_;
  } else if (stream.due <= cycle) {
    // Without a copy, which would wait for the workload's narrow stores.
    new (&op) Operation(stream.workload->take(clock_.edge(cycle) - on_die_));
    if (op.traffic_class == kClassOfStream) op.traffic_class = stream.traffic_class;
  } else {
    return false;
  }
  if (op.kind == OpKind::kCompute) [[unlikely]] {
    look_ahead(stream);
    return true;
  }
  if (backlog_ && index == 0) [[unlikely]] {
    admit_by_class(op);
  } else if (stream.staged = !can_admit(op, index); !stream.staged) {
    start(op, index);
  }
  look_ahead(stream);
  if (stream.staged) {
    ++waiting_;
    return false;
  }
  next_stream_ = index + 1U < streams_.size() ? index + 1 : 0;
  return true;
}

// Streams take turns, an operation at a time, until none has one that an engine can take.
inline void IssueUnit::admit(Cycle cycle) {
  if (backlog_) [[unlikely]] {
    admit_backlog();
  }

  std::uint8_t index = next_stream_;
  for (std::size_t passed = 0; passed < streams_.size() && may_admit(cycle);) {
    passed = admit_from(cycle, index) ? 0 : passed + 1;
    index = index + 1U < streams_.size() ? index + 1 : 0;
  }
}

[[gnu::always_inline]] inline std::uint32_t IssueUnit::first_ready(unsigned engine) const {
  return transaction_->can_request(engine / 2) ? engines_[engine].first_ready(*transaction_, gate_)
                                               : Engine::kNoJob;
}

// The class whose turn it is, and within that the two engines in turn.
unsigned IssueUnit::choose_engine(Word ready) {
  Word classes = 0;
  for_each_bit(ready, 0, [&](unsigned engine) { classes |= bit(engine / 2); });
  const TrafficClass chosen = classes_.pick(0, classes);
  classes_.commit(0, chosen);
  const Word pair = Word{3} << (2 * chosen);
  const Word rested = ready & pair & ~Word{last_engines_};
  const unsigned engine = std::countr_zero(rested != 0 ? rested : ready & pair);
  last_engines_ = (last_engines_ & ~pair) | bit(engine);
  return engine;
}

[[gnu::always_inline]] inline void IssueUnit::cut(Cycle cycle, unsigned index, std::uint32_t place) {
  Engine& engine = engines_[index];
  engine.pass_turns(place);
  Packet* const packet = packets_->take();
  Engine::Job* const job = engine.cut(clock_.edge(cycle), paces_[index % 2], *packet);
  if (engine.idle()) busy_ &= ~bit(index);
  const unsigned stream = packet->stream;
  if (const Ticket ticket = transaction_->request(cycle, packet); ticket.port != kNoPort)
    engine.wait_for(ticket, job, stream);
}

void IssueUnit::issue(Cycle cycle) {
  do {
    if (may_admit(cycle)) admit(cycle);
    Word ready = 0;
    unsigned engine = 0;
    std::uint32_t place = 0;
    for_each_bit(busy_, 0, [&](unsigned each) {
      if (paces_[each % 2].free_at >= clock_.edge(cycle + 1)) return;
      const std::uint32_t first = first_ready(each);
      if (first == Engine::kNoJob) return;
      ready |= bit(engine = each);
      place = first;
    });
    if (ready == 0) return;
    if (ready != bit(engine)) {
      engine = choose_engine(ready);
      place = engines_[engine].first_ready(*transaction_, gate_);
    }
    cut(cycle, engine, place);
  } while (has_work(cycle));
}

Cycle IssueUnit::next_cut(Cycle cycle) const {
  Cycle next = next_due_;
  for_each_bit(busy_, 0, [&](unsigned engine) {
    if (first_ready(engine) != Engine::kNoJob)
      next = std::min(next, clock_.floor(paces_[engine % 2].free_at));
  });
  return std::max(next, cycle + 1);
}

IssueUnit::Hold IssueUnit::hold(bool copies) const {
  for (unsigned engine = copies ? 1 : 0; engine < engines_.size(); engine += 2) {
    if (engines_[engine].idle() || first_ready(engine) != Engine::kNoJob) continue;
    if (!transaction_->has_tag(engine / 2)) return Hold::kTags;
    return engines_[engine].lacks_requests() ? Hold::kRequests : Hold::kQueues;
  }
  return Hold::kNone;
}

std::vector<IssueUnit::LongAccess> IssueUnit::long_accesses() const {
  constexpr std::uint64_t kLongestShort = 32768;
  std::vector<LongAccess> accesses;
  for (const Engine& engine : engines_) {
    for (std::uint32_t place = 0; place < engine.jobs().size(); ++place) {
      const Engine::Job& job = engine.jobs()[place];
      if (job.bytes <= kLongestShort || job.rest.flags.posted || job.rest.flags.signals) continue;
      const std::uint64_t left = outstanding_[job.number].bytes_left;
      std::uint64_t until_release = job.rest.bytes;
      for (const Stream& stream : streams_) {
        if (stream.staged && Engine::meet(job.rest, stream.op))
          until_release = std::min(until_release, stream.op.address + stream.op.bytes - job.rest.address);
      }
      accesses.push_back({job.number, job.rest, job.bytes - left, left - job.rest.bytes, until_release});
    }
  }
  std::ranges::sort(accesses, {}, &LongAccess::number);
  return accesses;
}

void IssueUnit::shorten(std::uint32_t number, std::uint64_t bytes) {
  for (Engine& engine : engines_) engine.shorten(number, bytes);
  outstanding_[number].bytes_left -= bytes;
}

inline void IssueUnit::complete(const Packet& last, const Completion& completion) {
  probe.show<Completed>(completion);
  workload(last.stream).complete(completion);
}

bool IssueUnit::completes_posted(const Packet& packet) {
  const auto arrived = partly_posted_.try_emplace({packet.src, packet.op}, 0).first;
  if ((arrived->second += packet.bytes) < packet.posted.operation_bytes) return false;
  partly_posted_.erase(arrived);
  return true;
}

inline void IssueUnit::finish_posted(const Packet& packet) {
  probe.show<Finished>(packet, packet.stamp);
  if (packet.bytes != packet.posted.operation_bytes && !completes_posted(packet)) return;
  complete(packet, {.issued = packet.posted.issued,
                    .completed = packet.stamp,
                    .last = &packet,
                    .source_span = source_span_,
                    .response_ends = {}});
}

void IssueUnit::finish_answered(Cycle cycle, const Packet& packet) {
  Stream& stream = streams_[packet.stream];
  const Time back = clock_.edge(cycle) + on_die_;
  const bool failed = packet.status != OpStatus::kOk;
  if (!failed && packet.carries_payload() && packet.counts_at_source())
    stream.workload->delivered(back, packet.bytes);

  probe.show<Finished>(packet, back);
  Outstanding& op = outstanding_[packet.op];
  check(packet.bytes <= op.bytes_left, "a packet arrived twice");
  op.bytes_left -= packet.bytes;
  const std::uint64_t offset = packet.address - op.address;
  if (offset < 8 && !is_write(packet.kind)) op.value |= packet.operands.value << (8 * offset);
  if (packet.flags.has_bytes && is_read(packet.kind) && !failed) [[unlikely]] {
    std::ranges::copy(packet.payload(), op.data + offset);
  }
  const unsigned index = engine_of(packet.traffic_class, packet.kind);
  Engine& engine = engines_[index];
  engine.finish(packet);
  op.retries = std::max(op.retries, packet.retries);
  if (failed && op.status == OpStatus::kOk) [[unlikely]] {
    op.status = packet.status;
    op.bytes_left -= engine.cancel(packet.op);
    if (engine.idle()) busy_ &= ~bit(index);
  }
  if (op.bytes_left == 0) {
    const std::array ends{Mark(turn_span_, packet.src < first_memory_node_ ? on_die_ : in_memory_node_),
                          Mark(return_span_, back - packet.stamp)};
    complete(packet, {op.id, op.issued, back, op.value, &packet, source_span_, ends, op.status, op.retries});
    outstanding_.give_back(packet.op);
    look_ahead(stream);
  } else if (!packet.carries_payload()) {
    stream.workload->advanced(back, op.id);
    if (packet.kind == OpKind::kPut && packet.flags.signals) [[unlikely]] {
      stream.workload->put_advanced(back, op.id, packet.bytes);
      look_ahead(stream);
    }
  }
  // The engine may have room for an operation that is staged.
  if (failed && waiting_ != 0) next_due_ = cycle;
}

void IssueUnit::finish(Cycle cycle, Packet* packet) {
  packet->flags.posted ? finish_posted(*packet) : finish_answered(cycle, *packet);
  packets_->give_back(packet);
}

}  // namespace flitwise
