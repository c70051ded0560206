#include "testbench/workload/known_kernels.h"

#include <algorithm>

#include "models/base/random.h"

namespace flitwise {
namespace {

constexpr Time kSkewParts = 100;  // a rank may start one such part of the kernel's time earlier or later
constexpr std::size_t kMostRecords = 16;  // of one likeness
constexpr Time kMargin = kMicrosecond;

}  // namespace

std::optional<KnownKernels::Batch> KnownKernels::batch_in_launch(std::deque<ProgramRunner>& runners, Time now,
                                                                 Time skipped) {
  Batch batch;
  std::map<std::uint64_t, unsigned> missing;  // ranks, by kernel
  for (GpuId gpu = 0; ProgramRunner & runner : runners) {
    if (!runner.kernels().can_withdraw(now)) return std::nullopt;
    for (const KernelRunner::Running& running : runner.kernels().running()) {
      if (running.kernel.likeness == 0) return std::nullopt;
      batch.likeness = mix(mix(batch.likeness + gpu) + running.kernel.likeness);
      --missing.try_emplace(running.kernel.name, running.kernel.ranks).first->second;
      batch.payload += running.kernel.payload;
      batch.last_launch = std::max(batch.last_launch, running.launched + skipped);
      batch.shortest_delay = std::min(batch.shortest_delay, running.kernel.launch);
      batch.launches.push_back({gpu, running.task, running.launched + skipped});
    }
    ++gpu;
  }
  // A root may end before its peers begin.
  const bool is_whole = std::ranges::all_of(missing, [](const auto& each) { return each.second == 0; });
  return batch.launches.empty() || !is_whole ? std::nullopt : std::optional(std::move(batch));
}

// What starts after the first of them has ended is still being launched when the last does, or nearly so.
void KnownKernels::follow(const std::deque<ProgramRunner>& runners, bool has_changed) {
  for (Launch& launch : followed_->launches) launch.ended = runners[launch.gpu].times()[launch.task].end;
  const auto [first, last] = std::ranges::minmax(followed_->launches, {}, &Launch::ended);
  if (first.ended == kNever && has_changed) followed_.reset();
  if (last.ended == kNever) return;
  Batch batch = *std::exchange(followed_, {});
  const Time most_skew = std::max(batch.shortest_delay, (last.ended - batch.last_launch) / kSkewParts);
  if (last.ended - first.ended > most_skew || records_.count(batch.likeness) == kMostRecords) return;
  for (Launch& launch : batch.launches) {
    launch.launched -= batch.last_launch;
    launch.ended -= batch.last_launch;
  }
  records_.emplace(batch.likeness, std::move(batch));
}

const KnownKernels::Batch* KnownKernels::record_like(const Batch& batch) const {
  const auto starts_alike = [&](const Launch& launch, const Launch& recorded) {
    return std::abs(launch.launched - batch.last_launch - recorded.launched) <= recorded.ended / kSkewParts;
  };
  for (auto [record, end] = records_.equal_range(batch.likeness); record != end; ++record) {
    if (std::ranges::equal(batch.launches, record->second.launches, starts_alike)) return &record->second;
  }
  return nullptr;
}

std::optional<Recorder::Skipped> KnownKernels::look(std::deque<ProgramRunner>& runners, Time now,
                                                    Time skipped) {
  std::uint64_t changes = 0;
  for (const ProgramRunner& runner : runners) changes += runner.changes();
  const bool has_changed = std::exchange(changes_, changes) != changes;
  if (followed_) follow(runners, has_changed);
  if (followed_) return std::nullopt;
  followed_ = batch_in_launch(runners, now, skipped);
  const Batch* const record = followed_ ? record_like(*followed_) : nullptr;
  if (record == nullptr) return std::nullopt;

  const Time first_end =
      followed_->last_launch + std::ranges::min(record->launches, {}, &Launch::ended).ended;
  const Time length = first_end - kMargin - (now + skipped);
  const auto interferes = [&](const ProgramRunner& runner) {
    return runner.next_communication(first_end) < first_end;
  };
  if (length <= 0 || first_end > kLastTime || std::ranges::any_of(runners, interferes)) return std::nullopt;
  const Batch batch = *std::exchange(followed_, {});
  for (ProgramRunner& runner : runners) runner.kernels().withdraw();
  for (std::size_t i = 0; const Launch& launch : batch.launches)
    runners[launch.gpu].end_task(launch.task, batch.last_launch + record->launches[i++].ended);
  return Recorder::Skipped{length, batch.payload};
}

}  // namespace flitwise
