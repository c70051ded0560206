#include "testbench/workload/collective_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/check.h"
#include "testbench/workload/collective_check.h"

namespace flitwise {
namespace {

constexpr double kMostCheckedBytes = 4.0 * (1 << 30);

// As in nccl-tests, a size is rounded down to whole elements, and a rank's block to a multiple of 16 B.
std::uint64_t vector_bytes(const Collective& collective, std::uint64_t size) {
  constexpr std::uint64_t kBlockUnit = 16;
  if (collective.kind == CollectiveKind::kAlltoallv) return size;
  const std::uint64_t unit =
      has_blocks(collective.kind) ? kBlockUnit * collective.ranks() : bytes_of(collective.type);
  return size / unit * unit;
}

bool is_empty(const Collective& collective) { return collective.bytes == 0; }

// Groups that share a GPU get different buffers.
std::vector<unsigned> spaces_of(const Groups& groups, int gpus) {
  std::vector<unsigned> next_free(gpus);
  std::vector<unsigned> spaces;
  for (const std::vector<GpuId>& group : groups) {
    unsigned& space = spaces.emplace_back(0);
    for (const GpuId gpu : group) space = std::max(space, next_free[gpu]);
    for (const GpuId gpu : group) next_free[gpu] = space + 1;
    if (space == kMostSpaces)
      throw InputError(fmt::format("--gpus: more than {} groups overlap", kMostSpaces));
  }
  return spaces;
}

}  // namespace

CollectivePlan::CollectivePlan(CollectiveSpec spec, const SystemConfig& config) : spec_(std::move(spec)) {
  require_possible(spec_.kind, spec_.overrides, config);
  const Topology topology(config);
  double ranks = 0;
  for (const std::vector<GpuId>& group : spec_.groups)
    ranks += communicators_.emplace_back(group, topology, config.kernel.channels).ranks();
  if (spec_.checks && ranks * static_cast<double>(spec_.sizes.back()) > kMostCheckedBytes) {
    throw InputError(
        fmt::format("--check keeps every rank's data, and takes at most 4 GiB in all; with {} ranks, lower "
                    "the size to {:.0f} B",
                    ranks, std::floor(kMostCheckedBytes / ranks)));
  }
  const std::vector<unsigned> spaces = spaces_of(spec_.groups, config.topology.gpus);
  SystemConfig usable = config;
  if (!spec_.may_use_switch) usable.switches.reduction_entries = 0;
  std::uint64_t count = 0;
  for (const std::uint64_t size : spec_.sizes) {
    std::vector<Collective>& phase = phases_.emplace_back();
    for (GroupId group = 0; const Communicator& communicator : communicators_) {
      Collective collective{.kind = spec_.kind,
                            .communicator = &communicator,
                            .type = spec_.type,
                            .root = spec_.root,
                            .pair_bytes = &spec_.pair_bytes,
                            .name = count++,
                            .group = group,
                            .space = spaces[group]};
      collective.bytes = vector_bytes(collective, size);
      if (!is_empty(collective)) choose_method(collective, spec_.overrides, usable, topology);
      phase.push_back(collective);
      ++group;
    }
  }
}

WorkloadFeatures CollectivePlan::features() const {
  WorkloadFeatures features{.groups = {}, .has_bytes = spec_.checks};
  for (const std::vector<Collective>& phase : phases_) {
    if (std::ranges::count(phase, Algorithm::kInSwitch, &Collective::algorithm) != 0)
      features.groups = spec_.groups;
  }
  return features;
}

CollectiveJob::CollectiveJob(const CollectivePlan& plan, Fabric& fabric)
    : ProgramJob(fabric), plan_(&plan), wire_before_(fabric.topology().gpus()) {
  for (const std::vector<Collective>& phase : plan.phases()) {
    std::uint64_t& payload = payloads_.emplace_back(0);
    for (const Collective& collective : phase) payload += collective.payload_bytes();
  }
  for (; phase_ + 1 < plan.phases().size() && std::ranges::all_of(plan.phases()[phase_], is_empty);
       ++phase_) {
    for (const Collective& collective : plan.phases()[phase_]) add_empty_row(collective);
  }
  start_phase(0);
}

double CollectiveJob::wire_bytes(GpuId gpu, Time now) const {
  const Topology& topology = fabric().topology();
  double bytes = 0;
  for (Port port = 0; const Topology::Peer& peer : topology.ports(gpu))
    bytes += to_ns(fabric().link_of(gpu).busy_time(port++, now)) * topology.gbyte_per_s(peer);
  return bytes;
}

void CollectiveJob::start_phase(Time now) {
  const std::vector<Collective>& phase = plan_->phases()[phase_];
  std::vector<Program> programs(wire_before_.size());
  for (unsigned gpu = 0; gpu < programs.size(); ++gpu) {
    wire_before_[gpu] = wire_bytes(gpu, now);
    fabric().gpu(gpu).memory().clear();
  }
  for (const Collective& collective : phase) {
    if (is_empty(collective)) continue;
    for (unsigned rank = 0; const GpuId gpu : collective.communicator->gpus()) {
      programs[gpu].tasks.push_back(
          {.kind = Task::Kind::kKernel,
           .subject = collective.group,
           .label = fmt::format("{} of {} B", name_of(collective.kind), collective.bytes)});
      if (fabric().carries_bytes()) prepare_buffers(collective, rank++, fabric().gpu(gpu).memory());
    }
  }
  start(
      std::move(programs),
      [&phase, &config = fabric().config().kernel](GpuId gpu, const Task& task) {
        const Collective& collective = phase[task.subject];
        return kernel_for(collective, collective.communicator->rank_of(gpu), config);
      },
      now);
}

void CollectiveJob::add_empty_row(const Collective& collective) {
  const Cell none(std::uint64_t{0});
  rows_.push_back({{"size_bytes", none},
                   {"group", std::uint64_t{collective.group}},
                   {"ranks", std::uint64_t{collective.ranks()}},
                   {"algorithm", Cell()},
                   {"shots", Cell()},
                   {"protocol", Cell()},
                   {"channels", none},
                   {"time_us", 0.0},
                   {"launch_us", 0.0},
                   {"fabric_us", 0.0},
                   {"algbw_gbyte_per_s", 0.0},
                   {"busbw_gbyte_per_s", 0.0},
                   {"wire_bytes_per_gpu", none},
                   {"simulated_share", 1.0},
                   {"wrong", fabric().carries_bytes() ? none : Cell()}});
}

void CollectiveJob::add_row(const Collective& collective, Time now) {
  if (is_empty(collective)) return add_empty_row(collective);
  const KernelConfig& config = fabric().config().kernel;
  Time time = 0;
  double most_wire_bytes = 0;
  std::uint64_t wrong = 0;
  for (unsigned rank = 0; const GpuId gpu : collective.communicator->gpus()) {
    const std::vector<Task>& tasks = program(gpu).tasks;
    const auto task = std::ranges::find(tasks, collective.group, &Task::subject) - tasks.begin();
    time = std::max(time, runner(gpu).times()[task].end - phase_start());
    most_wire_bytes = std::max(most_wire_bytes, wire_bytes(gpu, now) - wire_before_[gpu]);
    if (fabric().carries_bytes()) wrong += count_wrong(collective, rank++, fabric().gpu(gpu).memory());
  }
  wrong_ += wrong;
  const double algbw = static_cast<double>(collective.bytes) / to_ns(time);
  const double share = simulated_share(payloads_[phase_]);
  const Algorithm algorithm = collective.algorithm;
  const bool is_shot = algorithm >= Algorithm::kOneShot;
  rows_.push_back(
      {{"size_bytes", collective.bytes},
       {"group", std::uint64_t{collective.group}},
       {"ranks", std::uint64_t{collective.ranks()}},
       {"algorithm",
        std::string(is_shot ? "direct" : kAlgorithmNames.at(static_cast<std::size_t>(algorithm)))},
       {"shots", is_shot ? Cell(std::uint64_t{algorithm == Algorithm::kOneShot ? 1U : 2U}) : Cell()},
       {"protocol", std::string(kProtocolNames.at(static_cast<std::size_t>(collective.protocol)))},
       {"channels", std::uint64_t{collective.channels(config)}},
       {"time_us", to_us(time)},
       {"launch_us", to_us(collective.launch(config))},
       {"fabric_us", to_us(time - collective.launch(config))},
       {"algbw_gbyte_per_s", algbw},
       {"busbw_gbyte_per_s", algbw * collective.bus_factor()},
       {"wire_bytes_per_gpu", static_cast<std::uint64_t>(std::llround(most_wire_bytes / share))},
       {"simulated_share", share},
       {"wrong", fabric().carries_bytes() ? Cell(wrong) : Cell()}});
}

bool CollectiveJob::next_phase(Time now) {
  if (phase_ == plan_->phases().size()) return false;
  for (const Collective& collective : plan_->phases()[phase_]) add_row(collective, now);
  if (const double share = simulated_share(payloads_[phase_]); share < 1)
    most_simulated_ = std::llround(share * static_cast<double>(payloads_[phase_]));
  if (++phase_ == plan_->phases().size()) return false;
  start_phase(now);
  return true;
}

// Larger sizes are taken to need no more simulation than one that was fast-forwarded.
double CollectiveJob::share_done(Time /*now*/) const {
  const std::uint64_t simulated = totals().payload_bytes - skipped().bytes;
  std::uint64_t planned = 0;
  std::uint64_t left = 0;
  for (std::size_t phase = 0; phase < payloads_.size(); ++phase) {
    planned += payloads_[phase];
    if (phase < phase_) continue;
    left += std::min(most_simulated_, phase == phase_ ? planned - totals().payload_bytes : payloads_[phase]);
  }
  return static_cast<double>(simulated) / std::max<double>(1, simulated + left);
}

void CollectiveJob::conclude(Time now, Result& result) {
  ProgramJob::conclude(now, result);
  result.tables["rows"] = rows_;
  if (wrong_ != 0)
    result.report(Status::kCheckFailed, fmt::format("--check: {} elements of the results are wrong", wrong_));
}

}  // namespace flitwise
