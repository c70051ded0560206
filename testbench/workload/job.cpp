#include "testbench/workload/job.h"

#include <cmath>

#include "models/base/random.h"

namespace flitwise {

Job::Job(const Fabric& fabric, Recorder::Window window)
    : host_(&fabric),
      recorders_(fabric.shards(), Recorder(PathTable(fabric.spans(), fabric.most_cables()), window)) {}

Recorder::Totals Job::totals() const {
  Recorder::Totals sum;
  for (const Recorder& each : recorders_) sum.merge(each.totals());
  return sum;
}

Recorder Job::recorder() const {
  Recorder sum = recorders_.front();
  for (const Recorder& each : std::span(recorders_).subspan(1)) sum.merge(each);
  return sum;
}

void Job::open_window(Recorder::Window window) {
  for (Recorder& each : recorders_) each.open(window);
}

void Job::skip(Time now, Recorder::Skipped more) {
  skipped_.time += more.time;
  skipped_.bytes += more.bytes;
  for (Recorder& each : recorders_) each.skip(now, {more.time, std::exchange(more.bytes, 0)});
}

void Job::survey_long_accesses(Fabric& fabric, Survey& survey) {
  // No packet is longer, so the rest stays aligned.
  static constexpr std::uint64_t kGrain = 16384;
  for (ChipId gpu = 0; gpu < fabric.topology().gpus(); ++gpu) {
    IssueUnit& unit = fabric.gpu(gpu).issue_unit();
    for (const IssueUnit::LongAccess& access : unit.long_accesses()) {
      // What writes values to memory must do so.
      const bool can_drop =
          access.rest.bytes > kGrain && !(access.rest.flags.has_data && is_write(access.rest.kind));
      const bool is_payload = access.rest.flags.is_payload && access.rest.dst != gpu;
      survey.stage = mix(survey.stage + (std::uint64_t{gpu} << 32) + access.number);
      survey.stage = mix(survey.stage + (access.rest.bytes - access.until_release));
      const std::uint64_t room = can_drop ? (access.until_release - 1) / kGrain * kGrain : 0;
      survey.strands.push_back({.done = static_cast<double>(access.answered),
                                .under_way = static_cast<double>(access.under_way),
                                .has_window = false,
                                .room = static_cast<double>(room),
                                .grain = kGrain,
                                .drop = [&unit, number = access.number, is_payload](double amount) {
                                  const std::uint64_t bytes = std::llround(amount);
                                  unit.shorten(number, bytes);
                                  return is_payload ? bytes : 0;
                                }});
    }
  }
}

void Job::follow(Timeline& timeline) {
  for (Recorder& each : recorders_) each.follow(timeline);
}

}  // namespace flitwise
