#include "testbench/formats/chakra_streams.h"

#include <map>
#include <set>

#include "testbench/formats/dry_run.h"

namespace flitwise {

bool has_edges_between_streams(const Program& program, Streams streams) {
  const auto is_on_gpu = [&](std::uint32_t task) { return program.tasks[task].kind != Task::Kind::kHost; };
  // Without names, computation and communication count as a stream each.
  const auto stream_of = [&](std::uint32_t task) {
    return std::pair(streams[task], !streams[task] && program.tasks[task].communicates());
  };
  // A trace with neither streams nor launches is a plain graph, in which a missing edge is meant.
  bool is_recorded = false;
  for (const auto& [earlier, later, on_start] : program.dependencies) {
    if (!is_on_gpu(later)) continue;
    if (is_on_gpu(earlier) && stream_of(earlier) != stream_of(later) &&
        program.tasks[earlier].communicates() != program.tasks[later].communicates())
      return true;
    is_recorded = is_recorded || !is_on_gpu(earlier);
  }
  std::set<decltype(stream_of(0))> used;
  std::set<bool> kinds;
  for (std::uint32_t task = 0; task < program.tasks.size(); ++task) {
    if (!is_on_gpu(task)) continue;
    used.insert(stream_of(task));
    kinds.insert(program.tasks[task].communicates());
    is_recorded = is_recorded || streams[task].has_value();
  }
  return !is_recorded || used.size() < 2 || kinds.size() < 2;
}

void order_streams(Schedule& schedule, unsigned rank, Streams streams) {
  std::map<std::int64_t, std::uint32_t> last;
  for (const std::uint32_t task : dependency_order(schedule, rank)) {
    const std::optional<std::int64_t> stream = streams[task];
    if (!stream) continue;
    if (const auto [entry, is_first] = last.try_emplace(*stream, task); !is_first)
      schedule.depend(rank, {std::exchange(entry->second, task), task});
  }
}

}  // namespace flitwise
