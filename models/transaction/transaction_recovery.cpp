// Recovery from end to end: whether a request that was lost fails or goes again.
#include <utility>

#include "models/transaction/transaction_guard.h"

namespace flitwise {

TransactionLayer::Stats TransactionLayer::stats() const { return guard_ ? guard_->stats : Stats{}; }

void TransactionLayer::start_timer(Cycle due, const Unanswered& request) {
  guard_->timers.emplace(due, request);
  timeout_at_ = guard_->timers.begin()->first;
}

void TransactionLayer::take_loss(Cycle cycle, const Loss& loss) {
  const Packet& lost = loss.header;
  const OpStatus cause = lost.status == OpStatus::kUnreachable ? lost.status : OpStatus::kTimeout;
  start_timer(cycle + guard_->timeout, {lost.tag, lost.serial, cause, loss.time});
}

void TransactionLayer::take_news(Time now, RouteNews news) {
  guard_->repair_expected = news.repair_expected;
  if (news.routes_changed) guard_->routes_changed = now;
  if (news.repair_expected && !news.routes_changed) return;
  for (const Unanswered& request : std::exchange(guard_->parked, {})) start_timer(clock_.ceil(now), request);
}

void TransactionLayer::set_alive(Time now, bool alive) {
  alive_ = alive;
  if (alive) return;
  guard_->given_up = guard_->out.last_serial();
  guard_->out.for_each_out([&](const Packet& request) {
    start_timer(clock_.ceil(now), {request.tag, request.serial, OpStatus::kGpuDown});
  });
}

void TransactionLayer::fail(Cycle cycle, Packet* packet, OpStatus status) {
  guard_->out.remove(packet->tag);
  packet->status = status;
  settle(cycle, packet);
}

void TransactionLayer::park_or_fail(Cycle cycle, Packet* packet) {
  if (guard_->retries && guard_->repair_expected) {
    guard_->parked.push_back({packet->tag, packet->serial, OpStatus::kOk});
    packets_->give_back(packet);
  } else {
    fail(cycle, packet, OpStatus::kUnreachable);
  }
}

Ticket TransactionLayer::launch_guarded(Cycle cycle, Packet* packet) {
  if (!alive_) {
    fail(cycle, packet, OpStatus::kGpuDown);
  } else if (packet->output = choose_port(*packet); packet->output != kNoPort) {
    packet->given_up = guard_->given_up;
    return submit_request(cycle, packet);
  } else {
    park_or_fail(cycle, packet);
  }
  return {};
}

void TransactionLayer::repeat_or_fail(Cycle cycle, const Unanswered& request) {
  // Routes that have changed since may lead back.
  const OpStatus cause = request.cause == OpStatus::kUnreachable && request.since <= guard_->routes_changed
                             ? OpStatus::kTimeout
                             : request.cause;
  Packet& copy = guard_->out.request(request.tag);
  const bool is_retry = cause == OpStatus::kTimeout && guard_->retries && copy.retries < guard_->max_retries;
  if (is_retry) {
    ++copy.retries;
    ++guard_->stats.retries;
  }
  Packet* const packet = packets_->take();
  guard_->out.restore(request.tag, *packet);
  packet->marks = 0;
  packet->mark(guard_->retry_span, clock_.edge(cycle));
  if (is_retry || cause == OpStatus::kOk) {
    launch_guarded(cycle, packet);
  } else if (cause == OpStatus::kUnreachable) {
    park_or_fail(cycle, packet);
  } else {
    fail(cycle, packet, cause);
  }
}

void TransactionLayer::time_out(Cycle cycle) {
  auto& timers = guard_->timers;
  while (!timers.empty() && timers.begin()->first <= cycle) {
    const Unanswered request = timers.extract(timers.begin()).mapped();
    if (guard_->out.is_out(request.tag, request.serial)) repeat_or_fail(cycle, request);
  }
  timeout_at_ = timers.empty() ? kNever : timers.begin()->first;
  launch_released(cycle);
}

// A GPU that was down has failed requests whose answers may still come.
bool TransactionLayer::accept_response(Packet* packet) {
  RetryTable& out = guard_->out;
  if (!out.is_out(packet->tag, packet->serial)) {
    packets_->give_back(packet);
    return false;
  }
  packet->retries = out.request(packet->tag).retries;
  out.remove(packet->tag);
  return true;
}

void TransactionLayer::serve_once(Cycle cycle, Packet* packet) {
  const bool is_filtered = !guard_->filter.is_abandoned(*packet) && guard_->retries &&
                           (packet->flags.has_data || packet->flags.signals) && !is_read(packet->kind);
  const bool is_new = !is_filtered || guard_->filter.admit(*packet);
  target_->serve(cycle, packet);
  if (!is_new) {
    ++guard_->stats.duplicates;
  } else if (is_filtered) {
    guard_->filter.remember(*packet);
  }
}

}  // namespace flitwise
