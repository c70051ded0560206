#include "testbench/workload/moe_job.h"

#include <algorithm>
#include <numeric>

namespace flitwise {
namespace {

constexpr std::size_t kPhases = 2;

}  // namespace

MoeJob::MoeJob(MoeSpec spec, MoeRouter router, Fabric& fabric)
    : ProgramJob(fabric), spec_(std::move(spec)), router_(std::move(router)), received_(spec_.gpus.size()) {
  for (unsigned rank = 0; rank < received_.size(); ++rank) {
    for (unsigned token = 0; token < spec_.tokens; ++token) {
      for (const unsigned holder : router_.ranks_of(rank, token)) {
        ++received_[holder];
        remote_tokens_ += holder != rank ? 1 : 0;
      }
    }
  }
  for (unsigned rank = 0; rank < received_.size(); ++rank)
    rank_rows_.push_back({{"rank", std::uint64_t{rank}},
                          {"gpu", std::uint64_t{spec_.gpus[rank]}},
                          {"tokens_received", received_[rank]}});
  start_phase(0);
}

Time MoeJob::launch() const {
  const KernelConfig& config = fabric().config().kernel;
  return launch_time(
      dispatches() ? config.dispatch_launch_ns : config.combine_launch_ns.value_or(config.dispatch_launch_ns),
      config);
}

Step MoeJob::token_step(unsigned rank, unsigned token) const {
  Step step{.bytes = dispatches() ? spec_.dispatch_bytes : spec_.combine_bytes};
  const std::uint64_t stride = ceil_div<std::uint64_t>(step.bytes, 256) * 256;
  const std::uint64_t at_holder = kScratch + (((std::uint64_t{rank} * spec_.tokens) + token) * stride);
  (dispatches() ? step.source : step.target) = (dispatches() ? kInput : kOutput) + (token * stride);
  (dispatches() ? step.remote_target : step.remote_source) = at_holder;
  for (const unsigned holder : router_.ranks_of(rank, token)) {
    if (holder == rank) {
      (dispatches() ? step.target : step.source) = at_holder;
    } else {
      (dispatches() ? step.to : step.from).push_back(spec_.gpus[holder]);
    }
  }
  return step;
}

// Thread block 0 is the barrier: it waits for the other thread blocks, announces, and waits for the other
// ranks.
Kernel MoeJob::kernel_for(unsigned rank) const {
  const KernelConfig& config = fabric().config().kernel;
  const unsigned sharers = dispatches() ? 1 : config.combine_tokens;
  const unsigned thread_blocks = std::min<unsigned>(config.moe_channels * sharers, spec_.tokens);
  const auto tokens_of = [thread_blocks, tokens = spec_.tokens](unsigned thread_block) {
    return ceil_div(tokens - thread_block, thread_blocks);
  };
  const unsigned followed = dispatches() ? thread_blocks : 0;
  Kernel kernel{.name = rows_.size(),
                .launch = launch(),
                .shape = Kernel::Shape::kTokens,
                .rate_setting = "collective.moe_gbyte_per_s"};
  kernel.thread_blocks.push_back({config.moe_gbyte_per_s, followed + 2, [=, this](unsigned index) {
                                    const auto ranks = static_cast<unsigned>(spec_.gpus.size());
                                    if (index < followed)
                                      return Step{.after = Step::Place{index + 1, tokens_of(index) - 1}};
                                    Step step{.awaits = index == followed ? 0 : ranks - 1};
                                    for (unsigned i = 1; i < ranks && index == followed; ++i)
                                      step.announces_to.push_back(spec_.gpus[(rank + i) % ranks]);
                                    return step;
                                  }});
  for (unsigned thread_block = 0; thread_block < thread_blocks; ++thread_block) {
    kernel.thread_blocks.push_back({config.moe_gbyte_per_s / sharers,
                                    tokens_of(thread_block),
                                    [=, this](unsigned index) {
                                      Step step = token_step(rank, thread_block + (index * thread_blocks));
                                      if (index == 0 && !dispatches()) step.after = {0, 1};
                                      return step;
                                    },
                                    {rank, 1},
                                    false,
                                    sharers});
  }
  return kernel;
}

void MoeJob::start_phase(Time now) {
  std::vector<Program> programs(fabric().topology().gpus());
  for (unsigned rank = 0; const GpuId gpu : spec_.gpus)
    programs[gpu].tasks.push_back(
        {.kind = Task::Kind::kKernel, .subject = rank++, .label = dispatches() ? "dispatch" : "combine"});
  start(
      std::move(programs), [this](GpuId /*gpu*/, const Task& task) { return kernel_for(task.subject); }, now);
}

double MoeJob::hottest_over_mean() const {
  return static_cast<double>(std::ranges::max(received_)) * static_cast<double>(received_.size()) /
         std::accumulate(received_.begin(), received_.end(), 0.0);
}

void MoeJob::add_rows() {
  std::vector<Time> times;
  for (const GpuId gpu : spec_.gpus) {
    const Time time = runner(gpu).end() - phase_start();
    rank_rows_[times.size()].emplace_back(dispatches() ? "dispatch_us" : "combine_us", to_us(time));
    times.push_back(time);
  }
  const auto slowest = std::ranges::max_element(times) - times.begin();
  const auto hottest = std::ranges::max_element(received_) - received_.begin();
  std::ranges::sort(times);
  communication_ += times.back();
  const auto quantile = [&](std::size_t percent) {
    return to_us(times[ceil_div<std::size_t>(times.size() * percent, 100) - 1]);
  };
  const auto ranks = static_cast<double>(times.size());
  const std::uint64_t payload = phase_payload();
  rows_.push_back({{"phase", std::string(dispatches() ? "dispatch" : "combine")},
                   {"time_us", to_us(times.back())},
                   {"launch_us", to_us(launch())},
                   {"fabric_us", to_us(times.back() - launch())},
                   {"fastest_us", to_us(times.front())},
                   {"p50_us", quantile(50)},
                   {"p95_us", quantile(95)},
                   {"slowest_gpu", std::uint64_t{spec_.gpus[slowest]}},
                   {"hottest_gpu", std::uint64_t{spec_.gpus[hottest]}},
                   {"hottest_over_mean", hottest_over_mean()},
                   {"payload_bytes", payload},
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
         static_cast<double>(1 + (remote_tokens_ * (spec_.dispatch_bytes + spec_.combine_bytes)));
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
