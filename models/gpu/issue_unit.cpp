#include "models/gpu/issue_unit.h"

#include <algorithm>

#include "models/base/check.h"

namespace flitwise {

IssueUnit::IssueUnit(const GpuConfig& config, Clock clock, const ChipContext& context)
    : clock_(clock),
      on_die_(from_ns(config.on_die_ns)),
      packets_(context.packets),
      source_span_(context.spans->add({.stages = {{"on_die", on_die_}, {"issue"}}})),
      turn_span_(context.spans->add({.stages = {{"on_die"}}})),
      return_span_(
          context.spans->add({.site = Span::Site::kEnd, .stages = {{"clock_sync"}, {"on_die", on_die_}}})),
      engines_{Engine(config.compute_packet_bytes, config.compute_gbyte_per_s, config.write_gbyte_per_s,
                      config.compute_requests, config.engine_contexts, config.engine_turn_bytes),
               Engine(config.copy_packet_bytes, config.copy_gbyte_per_s, config.write_gbyte_per_s,
                      config.copy_requests, config.engine_contexts, config.engine_turn_bytes)} {}

void IssueUnit::add_stream(Workload& workload) {
  look_ahead(streams_.emplace_back(Stream{.workload = &workload}));
}

void IssueUnit::look_ahead(Stream& stream) {
  const Time issue = stream.staged ? kNever : stream.workload->next_issue();
  stream.due = issue == kNever ? kNever : clock_.ceil(issue + on_die_);
  next_due_ = kNever;
  for (const Stream& each : streams_) next_due_ = std::min(next_due_, each.due);
}

// Returns whether the stream has moved on.
inline bool IssueUnit::admit_from(Cycle cycle, std::uint8_t index) {
  Stream& stream = streams_[index];
  Operation& op = stream.op;
  if (stream.staged) {
    --staged_;
  } else if (stream.due <= cycle) {
    // Without a copy, which would wait for the workload's narrow stores.
    new (&op) Operation(stream.workload->take(clock_.edge(cycle) - on_die_));
  } else {
    return false;
  }
  if (op.kind == OpKind::kCompute) [[unlikely]] {
    look_ahead(stream);
    return true;
  }
  Engine& engine = engines_[uses_copy_engine(op.kind) ? 1 : 0];
  stream.staged =
      (has_jobs() && (!engine.has_room() || engines_[0].overlaps(op) || engines_[1].overlaps(op))) ||
      (gate_ != nullptr && !gate_->is_open(op.dst));
  look_ahead(stream);
  if (stream.staged) {
    ++staged_;
    return false;
  }

  const std::uint32_t number =
      op.flags.posted ? posted_count_++
                      : outstanding_.take(Outstanding{op.id, op.issued, op.address, op.data, op.bytes});
  engine.add(op, number, index);
  next_stream_ = index + 1U < streams_.size() ? index + 1 : 0;
  return true;
}

// Streams take turns, an operation at a time, until none has one that an engine can take.
inline void IssueUnit::admit(Cycle cycle) {
  std::uint8_t index = next_stream_;
  for (std::size_t passed = 0; passed < streams_.size() && may_admit(cycle);) {
    passed = admit_from(cycle, index) ? 0 : passed + 1;
    index = index + 1U < streams_.size() ? index + 1 : 0;
  }
}

void IssueUnit::issue(Cycle cycle, TransactionService& transaction) {
  const auto is_ready = [&](const Engine& engine) {
    return can_send(engine) && engine.free_at() < clock_.edge(cycle + 1);
  };
  for (;;) {
    if (may_admit(cycle)) admit(cycle);
    const bool copies = is_ready(engines_[1]) && (next_engine_ == 1 || !is_ready(engines_[0]));
    Engine& engine = copies ? engines_[1] : engines_[0];
    if ((!copies && !is_ready(engine)) || !transaction.can_request()) return;
    next_engine_ = copies ? 0 : 1;
    if (gate_ != nullptr) engine.pass_turns(engine.first_open(*gate_).value());
    Packet* const packet = packets_->take();
    engine.cut(clock_.edge(cycle), *packet);
    transaction.request(cycle, packet);
  }
}

Cycle IssueUnit::next_event(Cycle cycle, bool can_request) const {
  Cycle next = next_due_;
  for (const Engine& engine : engines_) {
    if (can_request && can_send(engine)) next = std::min(next, clock_.floor(engine.free_at()));
  }
  return std::max(next, cycle + 1);
}

bool IssueUnit::completes_posted(const Packet& packet) {
  const auto arrived = partly_posted_.try_emplace({packet.src, packet.op}, 0).first;
  if ((arrived->second += packet.bytes) < packet.posted.operation_bytes) return false;
  partly_posted_.erase(arrived);
  return true;
}

inline void IssueUnit::finish_posted(const Packet& packet) {
  if (packet.bytes != packet.posted.operation_bytes && !completes_posted(packet)) return;
  workload(packet.stream)
      .complete({.issued = packet.posted.issued,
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

  Outstanding& op = outstanding_[packet.op];
  check(packet.bytes <= op.bytes_left, "a packet arrived twice");
  op.bytes_left -= packet.bytes;
  const std::uint64_t offset = packet.address - op.address;
  if (offset < 8 && !is_write(packet.kind)) op.value |= packet.operands.value << (8 * offset);
  if (packet.flags.has_bytes && is_read(packet.kind) && !failed) [[unlikely]] {
    std::ranges::copy(packet.payload(), op.data + offset);
  }
  Engine& engine = engines_[uses_copy_engine(packet.kind) ? 1 : 0];
  engine.finish(packet);
  op.retries = std::max(op.retries, packet.retries);
  if (failed && op.status == OpStatus::kOk) [[unlikely]] {
    op.status = packet.status;
    op.bytes_left -= engine.cancel(packet.op);
  }
  if (op.bytes_left == 0) {
    const std::array ends{Mark(turn_span_, on_die_), Mark(return_span_, back - packet.stamp)};
    stream.workload->complete(
        {op.id, op.issued, back, op.value, &packet, source_span_, ends, op.status, op.retries});
    outstanding_.give_back(packet.op);
    look_ahead(stream);
  } else if (!packet.carries_payload()) {
    stream.workload->advanced(back, op.id);
  }
  // The engine may have room for an operation that is staged.
  if (failed && staged_ != 0) next_due_ = cycle;
}

void IssueUnit::finish(Cycle cycle, Packet* packet) {
  packet->flags.posted ? finish_posted(*packet) : finish_answered(cycle, *packet);
  packets_->give_back(packet);
}

}  // namespace flitwise
