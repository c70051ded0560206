#include "testbench/formats/schedule.h"

#include <fmt/format.h>

#include "models/base/check.h"
#include "models/protocol/operation.h"
#include "testbench/formats/text.h"

namespace flitwise {

void Schedule::require_room(std::size_t tasks) const {
  if (tasks_ + tasks > kMostTasks)
    refuse(fmt::format("has more than the limit of {} operations", kMostTasks));
}

std::uint32_t Schedule::add(unsigned rank, Task task) {
  require_room(1);
  ++tasks_;
  ranks[rank].tasks.push_back(std::move(task));
  return static_cast<std::uint32_t>(ranks[rank].tasks.size() - 1);
}

std::uint32_t Schedule::add(unsigned rank, Task task, const Action& action) {
  task.kind = action.kind >= Action::Kind::kPut ? Task::Kind::kAccess : Task::Kind::kKernel;
  task.subject = actions.size();
  actions.push_back(action);
  return add(rank, std::move(task));
}

void Schedule::depend(unsigned rank, Dependency dependency) {
  if (++dependencies_ > kMostDependencies)
    refuse(fmt::format("has more than the limit of {} dependencies", kMostDependencies));
  ranks[rank].dependencies.push_back(dependency);
}

std::string_view Schedule::op_name(const Task& task) const {
  static constexpr std::array<std::string_view, 7> kNames{"send", "receive", "collective", "algorithm",
                                                          "put",  "fire",    "wait"};
  if (!task.communicates()) return task.kind == Task::Kind::kHost ? "host" : "compute";
  const Action& action = actions[task.subject];
  if (action.kind == Action::Kind::kCollective && action.name < collectives.size())
    return collectives[action.name].name();
  if (action.kind == Action::Kind::kPut) return name_of(action.access);
  return kNames.at(static_cast<std::size_t>(action.kind));
}

std::string Schedule::describe(unsigned rank, std::uint32_t task) const {
  const Task& work = ranks[rank].tasks[task];
  return fmt::format("rank {}'s {} {}", rank, op_name(work), in_quotes(work.label));
}

void Schedule::refuse(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", name, problem));
}

}  // namespace flitwise
