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

CollectivePlan::CollectivePlan(std::vector<CollectiveSpec> specs, const SystemConfig& config)
    : specs_(std::move(specs)) {
  const Topology topology(config);
  for (const CollectiveSpec& spec : specs_) add(spec, config, topology);
}

void CollectivePlan::add(const CollectiveSpec& spec, const SystemConfig& config, const Topology& topology) {
  double ranks = 0;
  std::vector<GroupId> ids;
  const auto earlier = std::ssize(communicators_);
  for (const std::vector<GpuId>& group : spec.groups) {
    ranks += static_cast<double>(group.size());
    auto place = std::ranges::find(communicators_.begin(), communicators_.begin() + earlier, group,
                                   &Communicator::gpus) -
                 communicators_.begin();
    if (place == earlier) {
      place = std::ssize(communicators_);
      communicators_.emplace_back(group, topology, config.kernel.channels);
      first_groups_.push_back(static_cast<GroupId>(groups_.size()));
      communicators_.back().add_groups_to(groups_);
    }
    ids.push_back(static_cast<GroupId>(place));
    require_possible(spec.kind, communicators_[place].nodes(), spec.overrides, config);
  }
  if (spec.checks && ranks * static_cast<double>(std::ranges::max(spec.sizes)) > kMostCheckedBytes) {
    throw InputError(
        fmt::format("--check keeps every rank's data, and takes at most 4 GiB in all; with {} ranks, lower "
                    "the size to {:.0f} B",
                    ranks, std::floor(kMostCheckedBytes / ranks)));
  }
  const std::vector<unsigned> spaces = spaces_of(spec.groups, config.topology.endpoints());
  SystemConfig usable = config;
  usable.kernel = spec.kernel;
  if (!spec.may_use_switch) usable.switches.front().reduction_entries = 0;
  MethodChooser chooser(usable, topology);
  for (std::size_t index = 0; index < spec.sizes.size(); ++index) {
    Phase& phase = phases_.emplace_back(
        Phase{&spec, spec.measured_us.empty() ? std::nullopt : std::optional(spec.measured_us[index])});
    for (std::size_t group = 0; group < ids.size(); ++group) {
      Collective collective{.kind = spec.kind,
                            .communicator = &communicators_[ids[group]],
                            .type = spec.type,
                            .root = spec.root,
                            .pair_bytes = &spec.pair_bytes,
                            .name = count_++,
                            .group = first_groups_[ids[group]],
                            .space = spaces[group]};
      // Older releases of nccl-tests round less.
      collective.bytes = phase.measured_us ? spec.sizes[index] : vector_bytes(collective, spec.sizes[index]);
      if (!is_empty(collective)) chooser.choose(collective, spec.overrides);
      phase.collectives.push_back(collective);
    }
  }
}

WorkloadFeatures CollectivePlan::features() const {
  WorkloadFeatures features{.groups = {}, .has_bytes = specs_.front().checks};
  const auto uses_switch = [](const Phase& phase) {
    return std::ranges::count(phase.collectives, Algorithm::kInSwitch, &Collective::algorithm) != 0;
  };
  if (std::ranges::any_of(phases_, uses_switch)) features.groups = groups_;
  return features;
}

CollectiveJob::CollectiveJob(const CollectivePlan& plan, Fabric& fabric)
    : ProgramJob(fabric), plan_(&plan), wire_before_(fabric.topology().gpus()) {
  for (const CollectivePlan::Phase& each : plan.phases()) {
    std::uint64_t& payload = payloads_.emplace_back(0);
    for (const Collective& collective : each.collectives) payload += collective.payload_bytes();
  }
  for (; phase_ + 1 < plan.phases().size() && std::ranges::all_of(phase().collectives, is_empty); ++phase_)
    add_rows(0);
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
  const std::vector<Collective>& collectives = phase().collectives;
  std::vector<Program> programs(wire_before_.size());
  for (unsigned gpu = 0; gpu < programs.size(); ++gpu) {
    wire_before_[gpu] = wire_bytes(gpu, now);
    fabric().gpu(gpu).memory().clear();
  }
  for (std::uint32_t group = 0; group < collectives.size(); ++group) {
    const Collective& collective = collectives[group];
    if (is_empty(collective)) continue;
    for (unsigned rank = 0; const GpuId gpu : collective.communicator->gpus()) {
      programs[gpu].tasks.push_back(
          {.kind = Task::Kind::kKernel,
           .subject = group,
           .label = fmt::format("{} of {} B", name_of(collective.kind), collective.bytes)});
      if (fabric().carries_bytes()) prepare_buffers(collective, rank++, fabric().gpu(gpu).memory());
    }
  }
  start(
      std::move(programs),
      [&collectives, &config = phase().spec->kernel](GpuId gpu, const Task& task) {
        const Collective& collective = collectives[task.subject];
        return kernel_for(collective, collective.communicator->rank_of(gpu), config);
      },
      now);
}

Row CollectiveJob::empty_row(const Collective& collective, unsigned group) const {
  const Cell none(std::uint64_t{0});
  return {{"size_bytes", none},
          {"group", std::uint64_t{group}},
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
          {"wrong", fabric().carries_bytes() ? none : Cell()}};
}

Row CollectiveJob::row_of(const Collective& collective, unsigned group, Time now) {
  const KernelConfig& config = phase().spec->kernel;
  Time time = 0;
  double most_wire_bytes = 0;
  std::uint64_t wrong = 0;
  for (unsigned rank = 0; const GpuId gpu : collective.communicator->gpus()) {
    const std::vector<Task>& tasks = program(gpu).tasks;
    const auto task = std::ranges::find(tasks, group, &Task::subject) - tasks.begin();
    time = std::max(time, runner(gpu).times()[task].end - phase_start());
    most_wire_bytes = std::max(most_wire_bytes, wire_bytes(gpu, now) - wire_before_[gpu]);
    if (fabric().carries_bytes()) wrong += count_wrong(collective, rank++, fabric().gpu(gpu).memory());
  }
  wrong_ += wrong;
  // In a loop of calls, the GPUs may have to wait for the host.
  const Time fabric_time = time - collective.launch(config);
  time = std::max(time, collective.host_time(config));
  const double algbw = static_cast<double>(collective.bytes) / to_ns(time);
  const double share = simulated_share(payloads_[phase_]);
  const Algorithm algorithm = collective.algorithm;
  const bool is_shot = algorithm >= Algorithm::kOneShot;
  Row row{{"size_bytes", collective.bytes},
          {"group", std::uint64_t{group}},
          {"ranks", std::uint64_t{collective.ranks()}},
          {"algorithm",
           std::string(is_shot ? "direct" : kAlgorithmNames.at(static_cast<std::size_t>(algorithm)))},
          {"shots", is_shot ? Cell(std::uint64_t{algorithm == Algorithm::kOneShot ? 1U : 2U}) : Cell()},
          {"protocol", std::string(kProtocolNames.at(static_cast<std::size_t>(collective.protocol)))},
          {"channels", std::uint64_t{collective.channels(config)}},
          {"time_us", to_us(time)},
          {"launch_us", to_us(time - fabric_time)},
          {"fabric_us", to_us(fabric_time)},
          {"algbw_gbyte_per_s", algbw},
          {"busbw_gbyte_per_s", algbw * collective.bus_factor()},
          {"wire_bytes_per_gpu", static_cast<std::uint64_t>(std::llround(most_wire_bytes / share))},
          {"simulated_share", share},
          {"wrong", fabric().carries_bytes() ? Cell(wrong) : Cell()}};
  if (const std::optional<double> measured = phase().measured_us) {
    row.insert(row.begin(), {"collective", std::string(name_of(collective.kind))});
    row.insert(row.end(), {{"launch", std::string(config.launch == Launch::kGraph ? "graph" : "stream")},
                           {"measured_us", *measured},
                           {"error_percent", 100 * (to_us(time) / *measured - 1)}});
  }
  return row;
}

void CollectiveJob::add_rows(Time now) {
  for (unsigned group = 0; const Collective& collective : phase().collectives) {
    rows_.push_back(is_empty(collective) ? empty_row(collective, group) : row_of(collective, group, now));
    ++group;
  }
}

bool CollectiveJob::next_phase(Time now) {
  if (phase_ == plan_->phases().size()) return false;
  add_rows(now);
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
  for (std::size_t each = 0; each < payloads_.size(); ++each) {
    planned += payloads_[each];
    if (each < phase_) continue;
    left += std::min(most_simulated_, each == phase_ ? planned - totals().payload_bytes : payloads_[each]);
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
