#include "testbench/results/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>

namespace flitwise {

void Timeline::add(const Completion& completion, Time issued) {
  const Packet& last = *completion.last;
  const auto [src, dst] = last.is_response() ? std::pair(last.dst, last.src) : std::pair(last.src, last.dst);
  const Key key{issued < choice_.start, issued, src, completion.completed, dst, last.address};
  if (!choice_.gpus[src] || (choice_.takes_backlog ? key.completed : issued) < choice_.start) return;
  const std::scoped_lock lock(adding_);
  if (chosen_.size() == choice_.count) {
    if (key >= chosen_.rbegin()->first) return;
    chosen_.erase(std::prev(chosen_.end()));
  }
  PathTable path = empty_path_;
  path.add(completion, issued);
  chosen_.emplace(key, Entry{last.kind, path.rows()});
}

void Timeline::write(std::ostream& out) const {
  out << R"({"displayTimeUnit": "ns", "traceEvents": [)";
  const char* separator = "\n";
  std::set<GpuId> named;
  for (std::size_t thread = 0; const auto& [key, entry] : chosen_) {
    const auto event = [&, gpu = key.src](std::string_view name, const std::string& rest) {
      out << std::exchange(separator, ",\n")
          << fmt::format(R"({{"name": "{}", "pid": {}, "tid": {}, {}}})", name, gpu + 1, thread, rest);
    };
    // Perfetto counts whole nanoseconds, and slices that it rounds one by one would not nest.
    const auto slice = [&](std::string_view name, std::string_view category, double start_ns, double end_ns) {
      event(name,
            fmt::format(R"("cat": "{}", "ph": "X", "ts": {:.3f}, "dur": {:.3f}, "args": {{"ns": {:.6f}}})",
                        category, std::round(start_ns) / 1000,
                        (std::round(end_ns) - std::round(start_ns)) / 1000, end_ns - start_ns));
    };
    ++thread;
    const std::string title = fmt::format("{} to gpu{} at {:#x}", name_of(entry.kind), key.dst, key.address);
    if (named.insert(key.src).second)
      event("process_name", fmt::format(R"("ph": "M", "args": {{"name": "gpu{}"}})", key.src));
    event("thread_name", fmt::format(R"("ph": "M", "args": {{"name": "{}"}})", title));
    slice(title, "operation", to_ns(key.issued), to_ns(key.completed));

    std::vector<double> starts{to_ns(key.issued)};
    for (const PathRow& row : entry.stages) starts.push_back(starts.back() + row.ns);
    starts.back() = to_ns(key.completed);
    for (std::size_t stage = 0, place_end = 0; stage < entry.stages.size(); ++stage) {
      const PathRow& row = entry.stages[stage];
      if (stage == place_end) {
        while (place_end < entry.stages.size() && entry.stages[place_end].leg == row.leg &&
               entry.stages[place_end].place == row.place)
          ++place_end;
        slice(fmt::format("{} {}", row.leg, row.place), "place", starts[stage], starts[place_end]);
      }
      slice(row.stage, "stage", starts[stage], starts[stage + 1]);
    }
  }
  out << "\n]}\n";
}

}  // namespace flitwise
