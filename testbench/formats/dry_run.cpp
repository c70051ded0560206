#include "testbench/formats/dry_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <queue>
#include <set>

#include "models/base/ring.h"
#include "testbench/formats/prerequisites.h"

namespace flitwise {
namespace {

constexpr std::size_t kMostNamed = 6;

template <class T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

// Every task that is held is held by another such, so going back from one ends in a cycle.
[[noreturn]] void refuse_cycle(const Schedule& schedule, unsigned rank, const Prerequisites& left) {
  std::map<std::uint32_t, std::uint32_t> holder;
  for (const Dependency& dependency : schedule.ranks[rank].dependencies) {
    if (!left.is_free(dependency.earlier)) holder[dependency.later] = dependency.earlier;
  }
  std::uint32_t first = holder.begin()->first;
  for (std::set<std::uint32_t> seen; seen.insert(first).second;) first = holder[first];
  std::string chain = schedule.describe(rank, first);
  std::uint32_t task = first;
  for (std::size_t named = 0; named == 0 || (task != first && named < kMostNamed); ++named)
    chain += ", which waits for " + schedule.describe(rank, task = holder[task]);
  schedule.refuse(fmt::format("a dependency cycle: {}{}", chain, task == first ? "" : ", and so on"));
}

class DryRun {
 public:
  DryRun(Schedule& schedule, ReceiveSizes sizes)
      : schedule_(&schedule), sizes_(sizes), gathered_(schedule.collectives.size()) {
    for (unsigned rank = 0; rank < schedule.ranks.size(); ++rank) {
      const Prerequisites& own = prerequisites_.emplace_back(schedule.ranks[rank]);
      has_wildcards_.push_back(false);
      for (std::uint32_t task = 0; task < schedule.ranks[rank].tasks.size(); ++task) {
        if (own.is_free(task)) plan_start(0, {rank, task});
        if (task_of({rank, task}).communicates() && action_of({rank, task}).is_wildcard())
          has_wildcards_.back() = true;
      }
    }
  }

  void run() {
    while (!events_.empty()) {
      const auto [time, starts, who] = events_.top();
      events_.pop();
      now_ = time;
      if (starts) start(who);
      prerequisites_[who.rank].meet(
          who.task, starts, [&, rank = who.rank](std::uint32_t task) { plan_start(now_, {rank, task}); });
    }
    if (!blocked_.empty()) refuse_blocked();
    if (!unmatched_sends_.empty()) schedule_->refuse(unmatched(*unmatched_sends_.begin()));
    for (auto& [envelope, turns] : turns_) compare_sizes(turns);
    if (!has_traffic_) schedule_->refuse("has no traffic: nothing goes from one rank to another");
  }

 private:
  struct Who {
    unsigned rank;
    std::uint32_t task;
    auto operator<=>(const Who&) const = default;
  };
  struct Event {
    Time time;
    bool starts;
    Who who;
    auto operator<=>(const Event&) const = default;
  };
  struct Envelope {
    std::uint32_t to;
    std::uint32_t from;
    std::uint64_t tag;
    std::uint32_t context = 0;
    auto operator<=>(const Envelope&) const = default;
    std::array<Envelope, 4> admitted_by() const {
      return {{*this,
               {to, Action::kAnyRank, tag},
               {to, from, Action::kAnyTag},
               {to, Action::kAnyRank, Action::kAnyTag}}};
    }
  };
  struct Waiting {
    std::uint64_t serial;
    Who who;
  };
  using Queues = std::map<Envelope, Ring<Waiting>>;  // none is empty
  struct Turns {
    std::uint64_t name = 0;
    std::vector<Who> sends, receives;
  };
  struct Counter {
    std::uint64_t count = 0;
    std::optional<Who> waiter;
  };

  const Task& task_of(Who who) const { return schedule_->ranks[who.rank].tasks[who.task]; }
  Action& action_of(Who who) const { return schedule_->actions[task_of(who).subject]; }
  std::string describe(Who who) const { return schedule_->describe(who.rank, who.task); }
  void plan_start(Time time, Who who) { events_.push({std::max(time, task_of(who).earliest), true, who}); }

  void finish(Who who, Time duration = kMicrosecond) {
    if (now_ + duration > kLastTime)
      schedule_->refuse(describe(who) + " would end after the limit of a run, an hour");
    blocked_.erase(who);
    events_.push({now_ + duration, false, who});
  }

  void start(Who who) {
    if (!task_of(who).communicates()) return compute(who);
    const Action& action = action_of(who);
    switch (action.kind) {
      case Action::Kind::kReceive:
        blocked_.insert(who);
        return receive(who, {who.rank, action.peer, action.tag, action.context});
      case Action::Kind::kCollective:
        blocked_.insert(who);
        return gather(who, action.name);
      case Action::Kind::kAwait:
        blocked_.insert(who);
        counters_[{who.rank, action.name}].waiter = who;
        return count(who.rank, action.name, 0);
      case Action::Kind::kFire:
        count(action.peer, action.name, 1);
        return finish(who);
      default:
        has_traffic_ = has_traffic_ || action.peer != who.rank;
        blocked_.insert(who);
        if (action.kind == Action::Kind::kSend)
          send(who, {action.peer, who.rank, action.tag, action.context});
        if (!action.is_rendezvous) finish(who);
    }
  }

  void compute(Who who) {
    const Task& task = task_of(who);
    if (task.queue == Task::kNoQueue) return finish(who, task.duration);
    Time& free_at = queues_[{who.rank, task.queue}];
    free_at = std::max(free_at, now_) + task.duration;
    finish(who, free_at - now_);
  }

  static bool is_older(const Queues& queues, Queues::iterator one, Queues::iterator best) {
    return one != queues.end() &&
           (best == queues.end() || one->second.front().serial < best->second.front().serial);
  }

  static Who take(Queues& queues, Queues::iterator queue) {
    const Who who = queue->second.pop().who;
    if (queue->second.empty()) queues.erase(queue);
    return who;
  }

  void send(Who who, Envelope envelope) {
    auto best = posted_.end();
    for (const Envelope& wanted : envelope.admitted_by()) {
      if (const auto found = posted_.find(wanted); is_older(posted_, found, best)) best = found;
    }
    if (best != posted_.end()) return pair(who, take(posted_, best));
    unmatched_sends_.insert(who);
    for (const Envelope& wanted : envelope.admitted_by()) {
      if (wanted == envelope || has_wildcards_[envelope.to]) unexpected_[wanted].push({serial_++, who});
    }
  }

  void receive(Who who, Envelope wanted) {
    for (auto queue = unexpected_.find(wanted); queue != unexpected_.end();
         queue = unexpected_.find(wanted)) {
      if (const Who sender = take(unexpected_, queue); unmatched_sends_.erase(sender) != 0)
        return pair(sender, who);
    }
    posted_[wanted].push({serial_++, who});
  }

  void require_fit(Who sender, Who receiver) const {
    const std::uint64_t sent = action_of(sender).bytes;
    const std::uint64_t room = action_of(receiver).bytes;
    if (room == sent || (room > sent && sizes_ == ReceiveSizes::kAtLeast)) return;
    schedule_->refuse(fmt::format("{} of {} B is matched with {} of {} B", describe(sender), sent,
                                  describe(receiver), room));
  }

  // Their order in the run is not known yet, so they need only fit in some order.
  void compare_sizes(Turns& turns) const {
    for (std::vector<Who>* side : {&turns.sends, &turns.receives})
      std::ranges::stable_sort(*side, {}, [&](Who who) { return action_of(who).bytes; });
    for (std::size_t i = 0; i < turns.sends.size(); ++i) require_fit(turns.sends[i], turns.receives[i]);
    for (const Who receiver : turns.receives)
      action_of(receiver).is_rendezvous = action_of(turns.sends.back()).is_rendezvous;
  }

  void pair(Who sender, Who receiver) {
    Action& sent = action_of(sender);
    Action& received = action_of(receiver);
    finish(receiver);
    if (sent.is_rendezvous) finish(sender);
    if (has_wildcards_[receiver.rank] || sizes_ == ReceiveSizes::kInOrder) {
      require_fit(sender, receiver);
      sent.name = received.name = messages_++;
      received.peer = sender.rank;
      received.bytes = sent.bytes;
      received.is_rendezvous = sent.is_rendezvous;
      return;
    }
    Turns& turns = turns_[{receiver.rank, sender.rank, sent.tag, sent.context}];
    if (turns.sends.empty()) turns.name = messages_++;
    turns.sends.push_back(sender);
    turns.receives.push_back(receiver);
    sent.name = received.name = turns.name;
    sent.pairs_by_turn = received.pairs_by_turn = true;
  }

  void gather(Who who, std::uint64_t collective) {
    const CollectiveCall& call = schedule_->collectives[collective];
    std::vector<Who>& members = gathered_[collective];
    members.push_back(who);
    if (members.size() < schedule_->groups[call.group].size()) return;
    has_traffic_ = has_traffic_ || (members.size() > 1 && call.bytes != 0);
    for (const Who member : std::exchange(members, {})) finish(member);
  }

  void count(unsigned rank, std::uint64_t name, std::uint64_t more) {
    Counter& counter = counters_[{rank, name}];
    counter.count += more;
    if (!counter.waiter || counter.count < action_of(*counter.waiter).count) return;
    counter.count -= action_of(*counter.waiter).count;
    finish(*std::exchange(counter.waiter, std::nullopt));
  }

  std::string unmatched(Who who) const {
    const Action& action = action_of(who);
    const bool sends = action.kind == Action::Kind::kSend;
    return fmt::format("{} {} {} with {} has no matching {}", describe(who), sends ? "to" : "from",
                       action.peer == Action::kAnyRank ? "any rank" : fmt::format("rank {}", action.peer),
                       action.tag == Action::kAnyTag ? "any tag" : fmt::format("tag {}", action.tag),
                       sends ? "receive" : "send");
  }

  // What the sends that are still held could match, and the receives that are still held.
  std::pair<std::set<Envelope>, std::set<Envelope>> held_envelopes() const {
    std::set<Envelope> may_come;
    std::set<Envelope> may_be_posted;
    for (unsigned rank = 0; rank < schedule_->ranks.size(); ++rank) {
      for (std::uint32_t task = 0; task < schedule_->ranks[rank].tasks.size(); ++task) {
        if (prerequisites_[rank].is_free(task) || !task_of({rank, task}).communicates()) continue;
        const Action& action = action_of({rank, task});
        if (action.kind == Action::Kind::kReceive)
          may_be_posted.insert({rank, action.peer, action.tag, action.context});
        if (action.kind != Action::Kind::kSend) continue;
        for (const Envelope& each : Envelope{action.peer, rank, action.tag, action.context}.admitted_by())
          may_come.insert(each);
      }
    }
    return {std::move(may_come), std::move(may_be_posted)};
  }

  // A receive or a send is to blame only if nothing that is still held could match it.
  [[noreturn]] void refuse_blocked() const {
    const auto [may_come, may_be_posted] = held_envelopes();
    for (const auto& [wanted, queue] : posted_) {
      if (!may_come.contains(wanted)) schedule_->refuse(unmatched(queue.front().who));
    }
    std::string_view hint;
    for (const Who who : unmatched_sends_) {
      const Action& action = action_of(who);
      if (!action.is_rendezvous) continue;
      if (std::ranges::none_of(Envelope{action.peer, who.rank, action.tag, action.context}.admitted_by(),
                               [&](const Envelope& each) { return may_be_posted.contains(each); }))
        schedule_->refuse(unmatched(who));
      hint = "; a long send ends only once its receive has started";
    }
    std::vector<std::string> named;
    for (auto each = blocked_.begin(); each != blocked_.end() && named.size() < kMostNamed; ++each)
      named.push_back(describe(*each));
    schedule_->refuse(fmt::format(
        "a dependency cycle: what these wait for depends on one of them: {}{}{}", fmt::join(named, ", "),
        blocked_.size() > named.size() ? fmt::format(" and {} more", blocked_.size() - named.size()) : "",
        hint));
  }

  Schedule* schedule_;
  ReceiveSizes sizes_;
  std::vector<Prerequisites> prerequisites_;
  LeastFirst<Event> events_;
  Time now_ = 0;
  std::map<std::pair<unsigned, std::uint32_t>, Time> queues_;  // by rank: when each is free
  std::set<Who> blocked_;
  Queues posted_;
  Queues unexpected_;  // a send is under each envelope that admits it, also after it is matched
  std::set<Who> unmatched_sends_;
  std::vector<bool> has_wildcards_;  // by rank
  std::map<Envelope, Turns> turns_;
  std::vector<std::vector<Who>> gathered_;  // by collective
  std::map<std::pair<unsigned, std::uint64_t>, Counter> counters_;
  std::uint64_t serial_ = 0;
  std::uint64_t messages_ = 0;
  bool has_traffic_ = false;
};

}  // namespace

std::vector<std::uint32_t> dependency_order(const Schedule& schedule, unsigned rank) {
  const std::size_t tasks = schedule.ranks[rank].tasks.size();
  Prerequisites left(schedule.ranks[rank]);
  LeastFirst<std::uint32_t> ready;
  for (std::uint32_t task = 0; task < tasks; ++task) {
    if (left.is_free(task)) ready.push(task);
  }
  std::vector<std::uint32_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const bool on_start : {true, false})
      left.meet(order.back(), on_start, [&](std::uint32_t task) { ready.push(task); });
  }
  if (order.size() != tasks) refuse_cycle(schedule, rank, left);
  return order;
}

void dry_run(Schedule& schedule, ReceiveSizes sizes) {
  for (unsigned rank = 0; rank < schedule.ranks.size(); ++rank) dependency_order(schedule, rank);
  DryRun(schedule, sizes).run();
}

}  // namespace flitwise
