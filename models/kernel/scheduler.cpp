#include "models/kernel/scheduler.h"

#include <algorithm>
#include <cmath>
#include <systemc>

#include "models/base/check.h"
#include "models/kernel/kernel_time.h"

namespace flitwise {
namespace {

// Fewer messages are not worth waking a thread for.
constexpr std::size_t kMessagesForThreads = 256;

}  // namespace

Scheduler::Scheduler(const sc_core::sc_module_name& name, std::span<Shard> shards, Time window,
                     ControlChannel* control)
    : sc_module(name), shards_(shards), window_(window), control_(control), tick_(kernel_tick()) {
  if (window_ < tick_) throw InputError("the window is shorter than SystemC's time resolution");
  if (shards_.size() > 1) threads_.emplace(shards_.size());
  SC_HAS_PROCESS(Scheduler);
  SC_METHOD(run_window);
  sensitive << reconsider_;
}

void Scheduler::set_horizon(Time horizon) {
  horizon_ = horizon;
  reconsider_.notify(sc_core::SC_ZERO_TIME);
}

Time Scheduler::next_work_of(unsigned side) const {
  Time next = kNever;
  for (const Shard& shard : shards_) next = std::min(next, shard.next_work(side));
  return next;
}

// Returns whether any node had work.
bool Scheduler::advance(unsigned side, Time until) {
  unsigned busy = 0;
  for (Shard& shard : shards_) busy += shard.find_due(side, until) ? 1 : 0;
  if (threads_ && busy > 1) {
    threads_->run([&](std::size_t shard) { shards_[shard].advance_due(until); });
  } else {
    for (Shard& shard : shards_) shard.advance_due(until);
  }
  for (const Shard& shard : shards_) {
    if (shard.failure && (!failure_ || shard.failure < failure_)) failure_ = shard.failure;
  }
  return busy != 0;
}

void Scheduler::exchange() {
  if (!threads_) return;
  std::size_t messages = 0;
  for (const Shard& shard : shards_) {
    for (const Mailbox& outbox : shard.outboxes) messages += outbox.size();
  }
  const auto collect = [this](std::size_t reader) {
    for (Shard& sender : shards_) sender.outboxes[reader].deliver();
  };
  if (messages >= kMessagesForThreads) {
    threads_->run(collect);
  } else {
    for (std::size_t reader = 0; reader < shards_.size(); ++reader) collect(reader);
  }
  // A posted store is made in one pool, and given back to another.
  const auto [poorest, richest] =
      std::ranges::minmax_element(shards_, {}, [](const Shard& shard) { return shard.packets.spare(); });
  richest->packets.share_with(poorest->packets);
}

void Scheduler::run_window() {
  if (failure_) return;
  const auto ticks = static_cast<Time>(sc_core::sc_time_stamp().value());
  Time until = (ticks * tick_) + window_;
  unsigned side = 0;
  if (alternates_) {
    const std::array next{next_work_of(0), next_work_of(1)};
    side = next[1] < next[0] ? 1 : 0;
    // The other side does nothing before its own next work, or before this one has reached it.
    until = std::min(until, std::max(next[0], next[1])) + window_;
  }
  until = std::min(until, horizon_);
  while (next_control() < until && next_control() <= next_node_work()) control_->act();
  until = std::min(until, next_control());
  if (advance(side, until)) {
    exchange();
    for (sc_core::sc_event* watcher : watchers_) watcher->notify(sc_core::SC_ZERO_TIME);
  }
  if (failure_) return;
  if (control_ != nullptr) control_->listen();
  if (const Time next = next_work(); next < horizon_) {
    reconsider_.notify(sc_core::sc_time::from_value((next / tick_) - ticks));
  }
}

}  // namespace flitwise
