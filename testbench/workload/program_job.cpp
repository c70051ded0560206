#include "testbench/workload/program_job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "testbench/workload/kernel_strands.h"

namespace flitwise {
namespace {

constexpr std::size_t kMostPeersNamed = 8;

}  // namespace

ProgramJob::ProgramJob(Fabric& fabric) : Job(fabric, {}), fabric_(&fabric) {
  const SystemConfig& config = fabric.config();
  const Topology& topology = fabric.topology();
  for (ChipId gpu = 0; gpu < topology.gpus(); ++gpu) {
    KernelRunner::Setup setup{config.kernel, fabric.carries_bytes(), config.fault.reduction_stuck_bits};
    for (const Topology::Peer& peer : topology.ports(gpu)) {
      if (topology.is_gpu(peer.chip) && std::ranges::count(setup.neighbours, peer.chip) == 0)
        setup.neighbours.push_back(static_cast<GpuId>(peer.chip));
    }
    setup.reach = config.reach_of(gpu);
    runners_.emplace_back(gpu, setup, fabric.gpu(gpu).memory(), record(gpu));
  }
}

void ProgramJob::start(std::vector<Program> programs, Lowering lowering, Time time) {
  owned_ = std::move(programs);
  std::vector<const Program*> places;
  for (const Program& each : owned_) places.push_back(&each);
  start(std::move(places), std::move(lowering), time);
}

void ProgramJob::start(std::vector<const Program*> programs, Lowering lowering, Time time) {
  programs_ = std::move(programs);
  lowering_ = std::move(lowering);
  phase_start_ = time + skipped().time;
  skipped_before_ = skipped().bytes;
  known_ = {};
  for (ChipId gpu = 0; gpu < runners_.size(); ++gpu) {
    runners_[gpu].start(program(gpu), lowering_, phase_start_);
    fabric_->gpu(gpu).look_again();
  }
}

bool ProgramJob::done() const { return std::ranges::all_of(runners_, &ProgramRunner::done); }

std::vector<std::string> ProgramJob::waits(Fabric& /*fabric*/) const {
  std::vector<std::string> lines;
  for (ChipId gpu = 0; gpu < runners_.size(); ++gpu) {
    const std::vector<ProgramRunner::TaskTimes>& times = runners_[gpu].times();
    const auto open = std::ranges::find_if(
        times, [](const auto& task) { return task.start != kNever && task.end == kNever; });
    if (open == times.end()) continue;
    const auto index = static_cast<std::uint32_t>(open - times.begin());
    const Task& task = program(gpu).tasks[index];
    Peers peers = runners_[gpu].kernels().awaited_by(index);
    peers.resize(std::min(peers.size(), kMostPeersNamed));
    std::string what = peers.empty() ? "responses or flags" : fmt::format("gpu{}", fmt::join(peers, ", gpu"));
    if (!task.communicates()) what = "a time past the limit of a run";
    lines.push_back(fmt::format("gpu{}: {} waits for {}", gpu, task.label, what));
  }
  return lines;
}

Survey ProgramJob::survey(Fabric& fabric, Time now, Survey::Scale scale) {
  Survey survey{.stage = totals().failed};
  KernelStrands strands(now, scale);
  for (GpuId gpu = 0; ProgramRunner & runner : runners_) {
    survey.stage += runner.changes();

    strands.gather(gpu++, runner.kernels());
  }
  strands.add_to(survey);
  survey_long_accesses(fabric, survey);
  return survey;
}

Time ProgramJob::next_start(Time /*now*/, Time until) const {
  until += skipped().time;
  for (const ProgramRunner& runner : runners_) until = runner.next_communication(until);
  return until - skipped().time;
}

// Computations that the skip passes over start and end at their own times.
void ProgramJob::skip(Time now, Recorder::Skipped more) {
  Job::skip(now, more);
  for (ProgramRunner& runner : runners_) runner.catch_up(now);
}

bool ProgramJob::abort(Time now) {
  for (const ProgramRunner& runner : runners_) {
    const bool is_held = runner.kernels().outstanding() == 0 && !runner.done();
    unstarted_ += is_held ? 1 : 0;
    for (auto left = is_held ? 1 : runner.kernels().outstanding(); left != 0; --left)
      record().count_failure(now, OpStatus::kAborted);
  }
  return true;
}

void ProgramJob::conclude(Time now, Result& result) {
  const Recorder::Totals totals = Job::totals();
  Time last_end = 0;
  unsigned senders = 0;
  result.ops.issued = unstarted_;
  for (const ProgramRunner& runner : runners_) {
    last_end = std::max(last_end, runner.end());
    result.ops.issued += runner.kernels().issued();
    senders += runner.kernels().has_sent() ? 1 : 0;
  }
  const Time end = done() ? last_end : now + skipped().time;
  result.take(recorder(), end);
  // A last credit may still be under way when the last task ends, and nobody waits for it.
  if (done()) result.time = last_end;
  result.report_failures(totals);
  if (totals.payload_bytes == 0) return;
  result.throughput.gbyte_per_s_per_gpu = static_cast<double>(totals.payload_bytes) / to_ns(end) / senders;
  result.throughput.accepted_load =
      result.throughput.gbyte_per_s_per_gpu / fabric_->topology().gbyte_per_s_per_gpu();
}

}  // namespace flitwise
