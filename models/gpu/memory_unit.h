#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/ring.h"
#include "models/blocks/accumulator.h"
#include "models/blocks/atomic_alu.h"
#include "models/gpu/memory_channels.h"
#include "models/gpu/memory_contents.h"
#include "models/interfaces/external_memory.h"
#include "models/interfaces/layers.h"
#include "models/interfaces/probe.h"

namespace flitwise {

// Returns what an atomic leaves of the word `old`, and puts that word in its response.
std::uint64_t apply_atomic(Packet& packet, std::uint64_t old, const Probe& probe = {});

// A GPU's memory and atomic unit, with the die crossings to them and back. Requests take effect in the order
// in which they are served; their timing is worked out at that moment.
class MemoryUnit {
 public:
  MemoryUnit(const GpuConfig& config, Clock clock, SpanTable& spans);

  // As in TransactionTarget.
  Cycle ready_for(const Packet& request) const {
    return clock_.floor(std::max<Time>(0, channels_.short_queue_from(request) - on_die_));
  }
  // Returns when the request has taken effect, or kNever if that is not yet known.
  Time serve(Cycle cycle, Packet* packet);
  // Responds to the requests that are back at the transaction layer.
  void step(Cycle cycle, TransactionService& transaction);
  Cycle next_event() const { return next_due_; }

  void warm(Cycle end) const {
    for (std::uint32_t age = 0; age < in_order_.size() && in_order_[age].due < end; ++age)
      preload_packet(in_order_[age].packet);
  }

  // For observers, as of accesses that leave the transaction layer at `now`.
  std::vector<Time> busy_times(Time now) const { return channels_.busy_times(now + on_die_); }
  bool has_atomics_waiting(Time now) const { return locked_until_ > now + on_die_ + (2 * atomic_time_); }

  MemoryContents& contents() { return contents_; }
  const MemoryContents& contents() const { return contents_; }

  void attach(ExternalMemory& memory) { external_ = &memory; }

  // Between windows, for a request that the external memory has served.
  void take_back(Packet* packet, Time done) { finish_late(packet, done); }

  Probe probe;  // TwinStep<AtomicAlu>

 private:
  struct Finished {
    Cycle due = 0;
    Packet* packet = nullptr;
  };
  struct Delayed {
    Cycle due;
    std::uint64_t serial;
    Packet* packet;
    auto operator<=>(const Delayed&) const = default;
  };
  struct Signal {
    std::uint64_t bytes = 0;
    Time last = 0;  // when the latest of them, or the first read of the wait, took effect
    Packet* wait = nullptr;
  };
  struct Waiter {
    Packet* packet;
    Time first_read;
  };

  [[gnu::noinline]] Time wait_for_locks(const Packet& packet, Time start);
  void apply(Packet& packet, Time done);
  [[gnu::noinline]] void signal(Packet& packet, Time done);
  void finish_in_order(Packet* packet, Time done);
  bool satisfies(Packet& wait) const;
  Cycle leave(Packet& packet, Time done);
  void finish_late(Packet* packet, Time done) { delay({leave(*packet, done), packet}); }
  [[gnu::noinline]] void delay(Finished finished) {
    delayed_.push({finished.due, delayed_count_++, finished.packet});
  }
  [[gnu::noinline]] void respond_delayed(Cycle cycle, TransactionService& transaction);

  Cycle next_due_ = kNever;
  Clock clock_;
  MemoryChannels channels_;
  ExternalMemory* external_ = nullptr;
  Time on_die_;
  Time latency_;

  Time locked_until_ = 0;  // no word is locked after this
  Ring<Finished> in_order_;
  std::priority_queue<Delayed, std::vector<Delayed>, std::greater<>> delayed_;  // far out of order
  SpanKey access_span_;
  std::uint64_t delayed_count_ = 0;
  Time atomic_time_;
  std::vector<Time> locks_;  // by a hash of the word's address: when it is free
  std::vector<Waiter> waiters_;
  boost::unordered_flat_map<std::uint64_t, Signal> signals_;

  MemoryContents contents_;
};

}  // namespace flitwise
