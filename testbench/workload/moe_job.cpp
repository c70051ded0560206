#include "testbench/workload/moe_job.h"

#include <algorithm>
#include <numeric>

namespace flitwise {
namespace {

constexpr std::size_t kPhases = 2;

}  // namespace

MoeJob::MoeJob(const MoeSpec& spec, const TokenExchange& exchange, Fabric& fabric)
    : ProgramJob(fabric), spec_(spec), exchange_(&exchange) {
  for (unsigned rank = 0; const GpuId gpu : exchange.gpus()) {
    rank_rows_.push_back({{"rank", std::uint64_t{rank}},
                          {"gpu", std::uint64_t{gpu}},
                          {"tokens_received", exchange.received()[rank]}});
    ++rank;
  }
  start_phase(0);
}

void MoeJob::start_phase(Time now) {
  std::vector<Program> programs(fabric().topology().gpus());
  for (unsigned rank = 0; const GpuId gpu : exchange_->gpus())
    programs[gpu].tasks.push_back(
        {.kind = Task::Kind::kKernel, .subject = rank++, .label = dispatches() ? "dispatch" : "combine"});
  start(
      std::move(programs),
      [this](GpuId /*gpu*/, const Task& task) {
        Kernel kernel =
            exchange_->kernel(task.subject, {dispatches(), token_bytes()}, fabric().config().kernel);
        kernel.name = rows_.size();
        return kernel;
      },
      now);
}

double MoeJob::hottest_over_mean() const {
  return static_cast<double>(std::ranges::max(exchange_->received())) *
         static_cast<double>(exchange_->received().size()) /
         std::accumulate(exchange_->received().begin(), exchange_->received().end(), 0.0);
}

void MoeJob::add_rows() {
  std::vector<Time> times;
  for (const GpuId gpu : exchange_->gpus()) {
    const Time time = runner(gpu).end() - phase_start();
    rank_rows_[times.size()].emplace_back(dispatches() ? "dispatch_us" : "combine_us", to_us(time));
    times.push_back(time);
  }
  const auto slowest = std::ranges::max_element(times) - times.begin();
  const auto hottest = std::ranges::max_element(exchange_->received()) - exchange_->received().begin();
  std::ranges::sort(times);
  communication_ += times.back();
  const auto quantile = [&](std::size_t percent) {
    return to_us(times[ceil_div<std::size_t>(times.size() * percent, 100) - 1]);
  };
  const auto ranks = static_cast<double>(times.size());
  const std::uint64_t payload = phase_payload();
  const Time launch = exchange_->launch(dispatches(), fabric().config().kernel);
  rows_.push_back({{"phase", std::string(dispatches() ? "dispatch" : "combine")},
                   {"time_us", to_us(times.back())},
                   {"launch_us", to_us(launch)},
                   {"fabric_us", to_us(times.back() - launch)},
                   {"fastest_us", to_us(times.front())},
                   {"p50_us", quantile(50)},
                   {"p95_us", quantile(95)},
                   {"slowest_gpu", std::uint64_t{exchange_->gpus()[slowest]}},
                   {"hottest_gpu", std::uint64_t{exchange_->gpus()[hottest]}},
                   {"hottest_over_mean", hottest_over_mean()},
                   {"payload_bytes", payload},
                   {"network_bytes", exchange_->network_crossings() * token_bytes()},
                   {"simulated_share", simulated_share(payload)},
                   {"gbyte_per_s_per_gpu", static_cast<double>(payload) / ranks / to_ns(times.back())}});
}

bool MoeJob::next_phase(Time now) {
  if (rows_.size() < kPhases) add_rows();
  if (rows_.size() == kPhases) return false;
  start_phase(now);
  return true;
}

double MoeJob::share_done(Time /*now*/) const {
  return static_cast<double>(totals().payload_bytes) /
         static_cast<double>(1 + (exchange_->crossings() * (spec_.dispatch_bytes + spec_.combine_bytes)));
}

void MoeJob::conclude(Time now, Result& result) {
  ProgramJob::conclude(now, result);
  std::vector<Row>& rows = result.tables["rows"] = rows_;
  if (spec_.compute && rows.size() == kPhases) {
    for (Row& row : layer_rows(*spec_.compute, hottest_over_mean(), to_us(communication_)))
      rows.push_back(std::move(row));
  }
  result.tables["ranks"] = rank_rows_;
}

}  // namespace flitwise
