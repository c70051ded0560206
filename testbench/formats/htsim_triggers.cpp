#include "testbench/formats/htsim_triggers.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/check.h"
#include "testbench/formats/quantity.h"

namespace flitwise {

void HtsimTriggers::define(std::span<const std::string_view> words, std::uint32_t line) {
  const bool is_barrier = words.size() == 6 && words[3] == "barrier" && words[4] == "count";
  if (!(is_barrier || (words.size() == 4 && (words[3] == "oneshot" || words[3] == "multishot"))) ||
      words[1] != "id")
    throw InputError("a trigger is 'trigger id N', then oneshot, multishot or 'barrier count K'");
  Trigger& trigger = triggers_[parse_count(words[2])];
  if (trigger.line != 0)
    throw InputError(fmt::format("trigger {} is also defined on line {}", words[2], trigger.line));
  trigger.line = line;
  trigger.is_oneshot = words[3] == "oneshot";
  trigger.is_multishot = words[3] == "multishot";
  if (is_barrier) trigger.count = parse_count(words[5]);
  if (trigger.count == 0) throw InputError("a barrier's count must be at least 1");
}

void HtsimTriggers::require_sound(std::uint64_t id, const Trigger& trigger, const LineReader& input) {
  if (trigger.line == 0)
    input.refuse((trigger.waiters.empty() ? trigger.firers : trigger.waiters).front().line,
                 fmt::format("trigger {} is not defined", id));
  if (trigger.is_oneshot && trigger.firers.size() > 1)
    input.refuse(trigger.firers[1].line,
                 fmt::format("trigger {} is oneshot, and the flow on line {} fires it too", id,
                             trigger.firers[0].line));
  const std::uint64_t needed = trigger.is_multishot ? trigger.waiters.size() : trigger.count;
  if (!trigger.waiters.empty() && trigger.firers.size() < needed) {
    input.refuse(
        trigger.waiters.back().line,
        fmt::format("this flow would never start: it needs {} firings of trigger {}, and there are {}",
                    needed, id, trigger.firers.size()));
  }
}

void HtsimTriggers::lower_to_flags(std::uint64_t id, const Trigger& trigger, Schedule& schedule) {
  struct Listener {
    std::uint32_t wait;
    std::uint64_t firings;  // that it has waited for by then
  };
  const Task task{.label = fmt::format("trigger {}", id)};
  std::map<unsigned, Listener> listeners;
  for (std::uint64_t turn = 1; const Flow& waiter : trigger.waiters) {
    const std::uint64_t firings = trigger.is_multishot ? turn++ : trigger.count;
    Listener& listener = listeners[waiter.rank];
    if (firings != listener.firings) {
      const std::uint32_t wait = schedule.add(
          waiter.rank, task, {.kind = Action::Kind::kAwait, .count = firings - listener.firings, .name = id});
      if (listener.firings != 0) schedule.depend(waiter.rank, {listener.wait, wait});
      listener = {wait, firings};
    }
    schedule.depend(waiter.rank, {listener.wait, waiter.task});
  }
  schedule.require_room(trigger.firers.size() * listeners.size());
  for (const Flow& firer : trigger.firers) {
    for (const auto& [rank, listener] : listeners)
      schedule.depend(firer.rank,
                      {firer.task, schedule.add(firer.rank, task,
                                                {.kind = Action::Kind::kFire, .peer = rank, .name = id})});
  }
}

void HtsimTriggers::lower(Schedule& schedule, const LineReader& input) const {
  for (const auto& [id, trigger] : triggers_) {
    require_sound(id, trigger, input);
    if (trigger.waiters.empty()) continue;
    const auto is_here = [rank = trigger.waiters.front().rank](const Flow& flow) {
      return flow.rank == rank;
    };
    if (trigger.firers.size() != trigger.count || !std::ranges::all_of(trigger.firers, is_here) ||
        !std::ranges::all_of(trigger.waiters, is_here)) {
      lower_to_flags(id, trigger, schedule);
      continue;
    }
    // One task between them, and not a dependency for each pair.
    const unsigned rank = trigger.waiters.front().rank;
    std::uint32_t fired = trigger.firers.front().task;
    if (trigger.firers.size() > 1) {
      fired = schedule.add(rank, {.kind = Task::Kind::kHost, .label = fmt::format("trigger {}", id)});
      for (const Flow& firer : trigger.firers) schedule.depend(rank, {firer.task, fired});
    }
    for (const Flow& waiter : trigger.waiters) schedule.depend(rank, {fired, waiter.task});
  }
}

}  // namespace flitwise
