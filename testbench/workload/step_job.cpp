#include "testbench/workload/step_job.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace flitwise {
namespace {

Row step_summary(const StepPlan& plan, const StepTimeline::Outcome& outcome) {
  const StepSpec& spec = plan.spec();
  const double us = to_us(outcome.time);
  const auto communication = [&](const StepTimeline::Parts& parts) {
    return std::accumulate(parts.begin() + 1, parts.end() - 1, 0.0) / us;
  };
  const double rate = 1e6 * static_cast<double>(spec.tokens) / us / spec.tp / spec.pp;
  return {{"time_us", us},
          {"exposed_share", communication(outcome.exposed_us)},
          {"tokens_per_s_per_gpu", rate},
          {"communication_share", communication(outcome.running_us)},
          {"idle_share", outcome.exposed_us.back() / us},
          {"model_tflops_per_gpu", rate * plan.operations_per_token() / 1e12},
          {"gpus", std::uint64_t{spec.gpus()}},
          {"dp", std::uint64_t{spec.dp}},
          {"micro_batches", std::uint64_t{spec.micro_batches}},
          {"sequence", spec.sequence},
          {"parameters", static_cast<std::uint64_t>(std::min(spec.model.parameters(), 1e19))},
          {"operations_per_token", plan.operations_per_token()},
          {"weight_bytes_per_gpu", static_cast<std::uint64_t>(std::min(plan.weight_bytes(), 1e19))}};
}

}  // namespace

StepJob::StepJob(const StepPlan& plan, const StepSamples& samples, StepTimeline& timeline, Fabric& fabric)
    : ProgramJob(fabric), plan_(&plan), samples_(&samples), timeline_(&timeline) {
  start_phase(0);
}

std::vector<Time> StepJob::busy_times(Time now) const {
  std::vector<Time> times;
  for (const GpuId gpu : sample().gpus) {
    for (std::size_t port = 0; port < fabric().topology().ports(gpu).size(); ++port)
      times.push_back(fabric().link_of(gpu).busy_time(static_cast<Port>(port), now));
  }
  return times;
}

void StepJob::start_phase(Time now) {
  if (has_more()) busy_before_ = busy_times(now);
  std::vector<Program> programs(fabric().topology().gpus());
  for (unsigned rank = 0; has_more() && rank < sample().gpus.size(); ++rank)
    programs[sample().gpus[rank]].tasks.push_back(
        {.kind = Task::Kind::kKernel, .subject = rank, .label = std::string(sample().call->name())});
  start(
      std::move(programs),
      [this](GpuId /*gpu*/, const Task& task) {
        const KernelConfig& config = fabric().config().kernel;
        const std::optional<TokenCall>& tokens = sample().call->tokens;
        Kernel kernel =
            tokens ? sample().exchange->kernel(task.subject, {tokens->dispatches, sample().bytes}, config)
                   : kernel_for(*sample().collective, task.subject, config);
        kernel.name = timings_.size();
        return kernel;
      },
      now);
}

bool StepJob::next_phase(Time now) {
  if (!has_more()) return false;
  Time end = 0;
  for (const GpuId gpu : sample().gpus) end = std::max(end, runner(gpu).end());
  std::vector<Time> busy = busy_times(now);
  std::ranges::transform(busy, busy_before_, busy.begin(), std::minus());
  timings_.push_back({end - phase_start(), simulated_share(sample().payload()), std::ranges::max(busy)});
  if (has_more()) start_phase(now);
  return has_more();
}

double StepJob::share_done(Time /*now*/) const {
  double payload = 1;
  for (const StepSamples::Sample& each : samples_->samples()) payload += static_cast<double>(each.payload());
  return static_cast<double>(totals().payload_bytes) / payload;
}

void StepJob::conclude(Time now, Result& result) {
  ProgramJob::conclude(now, result);
  result.objects["step"] = {};
  std::vector<Row>& rows = result.tables["rows"];
  std::vector<Row>& calls = result.tables["calls"];
  if (has_more() || result.status != Status::kOk) return;

  const std::vector<double> counts = timeline_->call_counts();
  std::vector<Time> times;
  StepTimeline::Parts bytes{};
  for (const StepCall& call : plan_->calls()) {
    const std::size_t index = times.size();
    const auto part = static_cast<std::size_t>(call.part);
    const StepSamples::Timing timing = samples_->timing_of(index, timings_);
    times.push_back(timing.time);
    bytes.at(part) += counts[index] * samples_->bytes_per_gpu(index);
    calls.push_back({{"kind", std::string(kStepPartNames.at(part))},
                     {"op", std::string(call.name())},
                     {"size_bytes", call.bytes * (call.tokens ? call.tokens->tokens : 1)},
                     {"ranks", std::uint64_t{call.groups.size}},
                     {"nodes", std::uint64_t{NodeRanks(call.widest, fabric().topology()).count()}},
                     {"count", counts[index]},
                     {"time_us", to_us(timing.time)},
                     {"basis", std::string(samples_->extrapolates(index) ? "line" : "run")},
                     {"simulated_share", timing.simulated_share}});
  }
  std::ranges::stable_sort(calls, std::greater(), [](const Row& row) { return row.front().second; });
  const StepTimeline::Outcome outcome = timeline_->run(times);
  result.objects["step"] = step_summary(*plan_, outcome);
  for (std::size_t part = 0; part < kStepPartNames.size(); ++part) {
    rows.push_back({{"kind", std::string(kStepPartNames.at(part))},
                    {"time_us", outcome.running_us.at(part)},
                    {"exposed_us", outcome.exposed_us.at(part)},
                    {"exposed_share", outcome.exposed_us.at(part) / to_us(outcome.time)},
                    {"bytes_per_gpu", static_cast<std::uint64_t>(std::llround(bytes.at(part)))}});
  }
}

}  // namespace flitwise
