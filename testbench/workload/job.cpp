#include "testbench/workload/job.h"

namespace flitwise {

Job::Job(const Fabric& fabric, Recorder::Window window)
    : host_(&fabric),
      recorders_(fabric.shards(), Recorder(PathTable(fabric.spans(), fabric.diameter()), window)) {}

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

void Job::follow(Timeline& timeline) {
  for (Recorder& each : recorders_) each.follow(timeline);
}

}  // namespace flitwise
