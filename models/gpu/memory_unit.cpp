#include "models/gpu/memory_unit.h"

#include <utility>

#include "models/base/random.h"

namespace flitwise {
namespace {

constexpr std::size_t kLocks = 4096;
constexpr unsigned kWordBytes = 8;
constexpr unsigned kMostOvertaken = 16;

}  // namespace

std::uint64_t apply_atomic(Packet& packet, std::uint64_t old, const Probe& probe) {
  std::uint64_t operand = std::exchange(packet.operands.value, old);
  if (packet.type == DataType::kNone) {
    const AtomicAlu::Inputs in{.kind = packet.kind,
                               .bytes = packet.bytes,
                               .old = old,
                               .value = operand,
                               .compare = packet.operands.compare};
    const AtomicAlu::Outputs out = AtomicAlu::eval(in);
    probe.show<TwinStep<AtomicAlu>>(in, out);
    return out.result;
  }
  Accumulator adder;
  adder.start(packet.type);
  adder.add(bytes_in(old, packet.bytes));
  adder.add(bytes_in(operand, packet.bytes));
  adder.read(bytes_in(operand, packet.bytes));
  return operand;
}

MemoryUnit::MemoryUnit(const GpuConfig& config, Clock clock, SpanTable& spans)
    : clock_(clock),
      channels_(config),
      on_die_(from_ns(config.on_die_ns)),
      latency_(from_ns(config.memory_latency_ns)),
      access_span_(spans.add({.site = Span::Site::kEnd,
                              .stages = {{"on_die", on_die_}, {"memory_queue"}, {"memory", latency_}}})),
      atomic_time_(from_ns(config.atomic_ns)) {}

// An access waits for the atomics ahead of it on its words. An atomic then locks its own.
Time MemoryUnit::wait_for_locks(const Packet& packet, Time start) {
  locks_.resize(kLocks);
  const auto lock = [&](std::uint64_t word) -> Time& { return locks_[scale(mix(word), kLocks)]; };
  const std::uint64_t first = packet.address / kWordBytes;
  for (std::uint64_t word = first; word * kWordBytes < packet.address + packet.bytes; ++word) {
    start = std::max(start, lock(word));
  }
  if (is_atomic(packet.kind)) {
    start = lock(first) = start + atomic_time_;
    locked_until_ = std::max(locked_until_, start);
  }
  return start;
}

bool MemoryUnit::satisfies(Packet& wait) const {
  const std::uint64_t held = contents_.read(wait.address, wait.bytes);
  if (held < wait.operands.value) return false;
  wait.operands.value = held;
  return true;
}

void MemoryUnit::signal(Packet& packet, Time done) {
  const auto entry = signals_.try_emplace(packet.operands.signal).first;
  Signal& signal = entry->second;
  signal.last = std::max(signal.last, done);
  if (packet.kind == OpKind::kWait) {
    signal.wait = &packet;
  } else {
    signal.bytes += packet.bytes;
  }
  if (signal.wait == nullptr || signal.bytes < signal.wait->operands.value) return;
  signal.bytes -= signal.wait->operands.value;
  signal.wait->stamp = signal.last;
  finish_late(std::exchange(signal.wait, nullptr), signal.last);
  if (signal.bytes == 0) signals_.erase(entry);
}

void MemoryUnit::apply(Packet& packet, Time done) {
  if (is_read(packet.kind)) {
    packet.operands.value = contents_.read(packet.address, packet.bytes);
    if (packet.flags.has_bytes) contents_.read(packet.address, packet.payload());
    return;
  }
  if (packet.flags.has_bytes) {
    contents_.write(packet.address, packet.payload());
  } else {
    contents_.fill(packet.address, packet.bytes,
                   is_atomic(packet.kind)
                       ? apply_atomic(packet, contents_.read(packet.address, packet.bytes), probe)
                       : packet.operands.value);
  }
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    Packet& wait = *waiter.packet;
    if (!overlap(wait.address, wait.bytes, packet.address, packet.bytes) || !satisfies(wait)) return false;
    // A wait has no latency to break down, and may outlast what a mark holds.
    wait.stamp = std::max(done, waiter.first_read);
    finish_late(&wait, wait.stamp);
    return true;
  });
}

Cycle MemoryUnit::leave(Packet& packet, Time done) {
  packet.mark(access_span_, done);
  packet.request_marks = packet.marks;
  if (!packet.flags.posted) packet.stamp += on_die_;
  const Cycle due = clock_.ceil(packet.stamp);
  next_due_ = std::min(next_due_, due);
  return due;
}

// Most accesses finish in order, or overtake only a few.
inline void MemoryUnit::finish_in_order(Packet* packet, Time done) {
  const Finished finished{leave(*packet, done), packet};
  std::uint32_t place = in_order_.size();
  if (place > kMostOvertaken && in_order_[place - kMostOvertaken].due > finished.due) {
    delay(finished);
    return;
  }
  in_order_.push(finished);
  for (; place != 0 && in_order_[place - 1].due > finished.due; --place)
    std::swap(in_order_[place - 1], in_order_[place]);
}

Time MemoryUnit::serve(Cycle cycle, Packet* packet) {
  const Time arrival = clock_.edge(cycle) + on_die_;
  if (external_ != nullptr && packet->kind != OpKind::kWait && external_->take(arrival, packet))
    return kNever;
  const Time turn = channels_.occupy(arrival, *packet);
  const bool meets_locks =
      atomic_time_ != 0 && (is_atomic(packet->kind) || turn < locked_until_) && !packet->flags.is_block;
  const Time start = meets_locks ? wait_for_locks(*packet, turn) : turn;
  const Time done = start + latency_;
  if (packet->flags.signals) signal(*packet, done);
  if (packet->kind != OpKind::kWait) {
    if (packet->flags.has_data) apply(*packet, done);
  } else if (packet->flags.signals) {
    return kNever;
  } else if (!satisfies(*packet)) {
    waiters_.push_back({packet, done});
    return kNever;
  }
  if (start == turn) {
    finish_in_order(packet, done);
  } else {
    finish_late(packet, done);
  }
  return done;
}

void MemoryUnit::respond_delayed(Cycle cycle, TransactionService& transaction) {
  while (!delayed_.empty() && delayed_.top().due <= cycle) {
    Packet* const packet = delayed_.top().packet;
    delayed_.pop();
    transaction.respond(cycle, packet);
  }
}

void MemoryUnit::step(Cycle cycle, TransactionService& transaction) {
  while (!in_order_.empty() && in_order_.front().due <= cycle)
    transaction.respond(cycle, in_order_.pop().packet);
  if (!delayed_.empty()) respond_delayed(cycle, transaction);
  next_due_ = std::min(in_order_.empty() ? kNever : in_order_.front().due,
                       delayed_.empty() ? kNever : delayed_.top().due);
}

}  // namespace flitwise
