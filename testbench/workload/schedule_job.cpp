#include "testbench/workload/schedule_job.h"

#include <fmt/format.h>

#include <map>
#include <ostream>
#include <set>

#include "testbench/workload/schedule_kernels.h"
#include "testbench/workload/trace_log.h"

namespace flitwise {
namespace {

// The largest payload that a system may have: no long transfer begins with a partial packet.
constexpr std::uint64_t kTransferAlignment = 16384;
constexpr std::size_t kMostProblems = 10;

}  // namespace

SchedulePlan::SchedulePlan(Schedule schedule, std::vector<GpuId> gpus, const Overrides& overrides,
                           const SystemConfig& config, std::uint64_t seed)
    : schedule_(std::move(schedule)),
      gpus_(std::move(gpus)),
      config_(config.kernel),
      offsets_(schedule_.actions.size()) {
  if (!schedule_.collectives.empty()) plan_collectives(overrides, config, seed);
  plan_transfers();
}

void SchedulePlan::plan_collectives(const Overrides& overrides, const SystemConfig& config,
                                    std::uint64_t seed) {
  const Topology topology(config);
  std::vector<GroupId> first_groups;
  for (std::vector<GpuId> members : schedule_.groups) {
    for (GpuId& member : members) member = gpus_[member];
    communicators_.emplace_back(std::move(members), topology, config.kernel.channels);
    first_groups.push_back(static_cast<GroupId>(groups_.size()));
    communicators_.back().add_groups_to(groups_);
  }
  std::map<std::tuple<CollectiveKind, std::uint64_t, GroupId, decltype(CollectiveCall::blocks)>, Collective>
      chosen;
  MethodChooser chooser(config, topology);
  std::set<std::string_view> others;
  bool any_override_met = false;
  for (const CollectiveCall& call : schedule_.collectives) {
    const auto& [kind, bytes, group, root, blocks, tokens] = call;
    if (tokens) {
      plan_tokens(call, topology, seed);
      continue;
    }
    const auto [entry, is_new] =
        chosen.try_emplace({kind, bytes, group, blocks}, Collective{.kind = kind,
                                                                    .communicator = &communicators_[group],
                                                                    .bytes = bytes,
                                                                    .group = first_groups[group],
                                                                    .space = group % kMostSpaces});
    if (is_new) entry->second.name = chosen.size();
    likenesses_.push_back((entry->second.name << 32) + root);
    if (is_new && !blocks.empty()) spread_blocks(entry->second, blocks);
    const bool is_override_met = obstacle_to(kind, communicators_[group].nodes(), overrides, config).empty();
    if (!is_override_met) others.insert(name_of(kind));
    any_override_met = any_override_met || is_override_met;
    if (is_new && entry->second.ranks() > 1)
      chooser.choose(entry->second, is_override_met ? overrides : Overrides{{}, overrides.protocol});
    Collective& collective = collectives_.emplace_back(entry->second);
    collective.root = root;
    collective.name = collectives_.size() - 1;
    payload_bytes_ += collective.payload_bytes();
  }
  if (!any_override_met && !chosen.empty())
    require_possible(chosen.begin()->second.kind, chosen.begin()->second.communicator->nodes(), overrides,
                     config);
  if (!others.empty())
    schedule_.notes.push_back(
        fmt::format("{} cannot run with that --algorithm, and take auto", fmt::join(others, ", ")));
}

// A combine brings back the tokens of the dispatch that is like it.
void SchedulePlan::plan_tokens(const CollectiveCall& call, const Topology& topology, std::uint64_t seed) {
  TokenCall dispatch = *call.tokens;
  dispatch.dispatches = true;
  const Communicator& communicator = communicators_[call.group];
  const auto entry =
      exchanges_.try_emplace({call.group, dispatch}, communicator.gpus(), topology, dispatch, seed).first;
  exchange_at_[collectives_.size()] = &entry->second;
  collectives_.push_back({.kind = call.kind,
                          .communicator = &communicator,
                          .name = collectives_.size(),
                          .space = call.group % kMostSpaces});
  std::uint64_t likeness = call.bytes;
  for (const unsigned part :
       {unsigned{call.group}, call.tokens->dispatches ? 1U : 0U, dispatch.tokens, dispatch.top_k,
        dispatch.experts, dispatch.nodes_per_token, static_cast<unsigned>(dispatch.method)})
    likeness = mix(likeness + kGoldenStep) + part;
  likenesses_.push_back(mix(likeness) | 1);
  payload_bytes_ += entry->second.crossings() * call.bytes;
}

void SchedulePlan::spread_blocks(Collective& collective,
                                 const std::vector<std::vector<std::uint64_t>>& blocks) {
  auto& pairs = pair_bytes_.emplace_back(blocks);
  for (std::vector<std::uint64_t>& sent : pairs) sent.resize(blocks.size(), std::uint64_t{sent.front()});
  collective.pair_bytes = &pairs;
}

// Accesses of one source that overlap would wait for each other, so each transfer has addresses of its own.
void SchedulePlan::plan_transfers() {
  for (unsigned rank = 0; rank < gpus_.size(); ++rank) {
    std::map<std::uint32_t, std::uint64_t> free;  // by peer
    for (const Task& task : schedule_.ranks[rank].tasks) {
      if (!task.communicates()) continue;
      const Action& action = schedule_.actions[task.subject];
      if (action.kind != Action::Kind::kSend && action.kind != Action::Kind::kPut) continue;
      offsets_[task.subject] = action.address.value_or(free[action.peer] % (kBufferStride / 2));
      free[action.peer] += ceil_div(action.bytes, kTransferAlignment) * kTransferAlignment;
      if (action.peer != rank) payload_bytes_ += action.bytes;
    }
  }
  for (const auto& blocks : schedule_.algorithm.ranks) {
    for (const StepAlgorithm::ThreadBlock& block : blocks) {
      for (const StepAlgorithm::Move& move : block.moves)
        payload_bytes_ += move.sends ? move.chunks * schedule_.algorithm.chunk_bytes : 0;
    }
  }
}

WorkloadFeatures SchedulePlan::features() const {
  WorkloadFeatures features;
  if (std::ranges::count(collectives_, Algorithm::kInSwitch, &Collective::algorithm) != 0)
    features.groups = groups_;
  return features;
}

Kernel SchedulePlan::collective_kernel(unsigned rank, std::uint64_t place) const {
  const Collective& collective = collectives_[place];
  const CollectiveCall& call = schedule_.collectives[place];
  if (collective.ranks() == 1) return {};
  const unsigned own = collective.communicator->rank_of(gpus_[rank]);
  const TokenExchange* const exchange = call.tokens ? exchange_at_.at(place) : nullptr;
  Kernel kernel = exchange != nullptr ? exchange->kernel(own, {call.tokens->dispatches, call.bytes}, config_)
                                      : kernel_for(collective, own, config_);
  kernel.name = collective.name;
  kernel.space = collective.space;
  kernel.ranks = collective.ranks();
  kernel.likeness = likenesses_[place];
  if (own == 0)
    kernel.payload = exchange != nullptr ? exchange->crossings() * call.bytes : collective.payload_bytes();
  return kernel;
}

Work SchedulePlan::work_of(unsigned rank, const Task& task, Turns& turns) const {
  const Action& action = schedule_.actions[task.subject];
  const std::uint64_t turn = action.pairs_by_turn ? turns[{action.kind, action.name}]++ : 0;
  const MessagePlace message{collectives_.size() + action.name + (turn << 32), offsets_[task.subject],
                             action.bytes, action.is_rendezvous};
  const auto launched = [&](Kernel kernel) {
    kernel.launch = schedule_.launches_messages ? launch_time(config_.p2p_launch_ns, config_) : 0;
    return kernel;
  };
  switch (action.kind) {
    case Action::Kind::kSend:
      return launched(send_kernel(message, gpus_[action.peer], config_));
    case Action::Kind::kReceive:
      return launched(receive_kernel(message, gpus_[action.peer], config_));
    case Action::Kind::kAlgorithm:
      return algorithm_kernel(schedule_.algorithm, rank, gpus_, config_);
    case Action::Kind::kPut:
      return Operation{.address = message.offset,
                       .bytes = action.bytes,
                       .dst = gpus_[action.peer],
                       .kind = action.access,
                       .flags = {}};
    case Action::Kind::kFire:
      return flag(OpKind::kStore, gpus_[action.peer], mix(action.name));
    case Action::Kind::kAwait:
      return flag(OpKind::kWait, gpus_[rank], mix(action.name), action.count * kFlagBytes);
    default:
      return collective_kernel(rank, action.name);
  }
}

ScheduleJob::ScheduleJob(const SchedulePlan& plan, Fabric& fabric)
    : ProgramJob(fabric), plan_(&plan), turns_(plan.gpus().size()) {
  std::vector<const Program*> programs(fabric.topology().gpus());
  std::vector<unsigned> rank_of(programs.size());
  for (unsigned rank = 0; const GpuId gpu : plan.gpus()) {
    programs[gpu] = &plan.schedule().ranks[rank];
    rank_of[gpu] = rank++;
  }
  start(
      std::move(programs),
      [this, rank_of](GpuId gpu, const Task& task) {
        return plan_->work_of(rank_of[gpu], task, turns_[rank_of[gpu]]);
      },
      0);
}

double ScheduleJob::share_done(Time /*now*/) const {
  return static_cast<double>(totals().payload_bytes) /
         static_cast<double>(std::max<std::uint64_t>(1, plan_->payload_bytes()));
}

// A rank that comes early waits for the last inside its kernel, so the shortest is the time of the transfer.
std::vector<Row> ScheduleJob::recorded_rows() const {
  struct Times {
    const Task* first = nullptr;
    Time recorded = kNever;
    Time longest_recorded = 0;
    Time own = kNever;
  };
  const Schedule& schedule = plan_->schedule();
  std::vector<Times> all(schedule.collectives.size());
  for (unsigned rank = 0; const GpuId gpu : plan_->gpus()) {
    for (std::size_t index = 0; const Task& task : schedule.ranks[rank++].tasks) {
      const auto [start, end] = runner(gpu).times()[index++];
      if (!task.communicates() || schedule.actions[task.subject].kind != Action::Kind::kCollective) continue;
      const Action& action = schedule.actions[task.subject];
      Times& times = all[action.name];
      times = {times.first != nullptr ? times.first : &task, std::min(times.recorded, action.recorded),
               std::max(times.longest_recorded, action.recorded),
               std::min(times.own, end == kNever ? kNever : end - start)};
    }
  }
  std::vector<Row> rows;
  for (const Times& times : all) {
    const CollectiveCall& call = schedule.collectives[rows.size()];
    rows.push_back({{"id", times.first->label},
                    {"collective", std::string(call.name())},
                    {"size_bytes", call.bytes},
                    {"ranks", std::uint64_t{schedule.groups[call.group].size()}},
                    {"time_us", times.own == kNever ? Cell() : Cell(to_us(times.own))},
                    {"recorded_us", to_us(times.recorded)},
                    {"longest_recorded_us", to_us(times.longest_recorded)}});
  }
  return rows;
}

void ScheduleJob::conclude(Time now, Result& result) {
  ProgramJob::conclude(now, result);
  result.notes.insert(result.notes.begin(), plan_->schedule().notes.begin(), plan_->schedule().notes.end());
  const std::vector<Time>& recorded = plan_->schedule().recorded_ends;
  std::vector<Row>& rows = result.tables["ranks"];
  for (const GpuId gpu : plan_->gpus()) {
    const ProgramRunner::Shares shares = runner(gpu).shares(result.time);
    if (const auto& failed = runner(gpu).kernels().failed();
        !failed.empty() && result.problems.size() < kMostProblems) {
      result.problems.push_back(fmt::format("{} failed: {}",
                                            plan_->schedule().describe(rows.size(), failed.begin()->first),
                                            name_of(failed.begin()->second.status)));
    }
    rows.push_back(
        {{"rank", std::uint64_t{rows.size()}},
         {"gpu", std::uint64_t{gpu}},
         {"time_ns", runner(gpu).tasks_left() == 0 ? Cell(to_ns(runner(gpu).end())) : Cell()},
         {"compute_ns", to_ns(shares.compute)},
         {"communication_ns", to_ns(shares.communication)},
         {"exposed_communication_ns", program(gpu).orders_streams ? Cell(to_ns(shares.exposed)) : Cell()}});
    if (!recorded.empty()) rows.back().emplace_back("recorded_ns", to_ns(recorded[rows.size() - 1]));
  }
  if (!recorded.empty()) result.tables["rows"] = recorded_rows();
  if (done() && result.payload_bytes != plan_->payload_bytes())
    result.report(Status::kCheckFailed, fmt::format("{} B were delivered, and the workload has {}",
                                                    result.payload_bytes, plan_->payload_bytes()));
}

void ScheduleJob::write_ops(std::ostream& out) const {
  const Schedule& schedule = plan_->schedule();
  out << kOpsHeader;
  for (unsigned rank = 0; const GpuId gpu : plan_->gpus()) {
    for (std::size_t index = 0; const Task& task : schedule.ranks[rank].tasks) {
      const auto [start, end] = runner(gpu).times()[index];
      OpsRow row{.id = task.label,
                 .src = gpu,
                 .op = schedule.op_name(task),
                 .entry = {start, end, start == kNever ? 0U : 1U}};
      if (const auto failure = runner(gpu).kernels().failed().find(index++);
          failure != runner(gpu).kernels().failed().end())
        row.entry = {start, failure->second.time, 1, failure->second.status};
      const Action* const action = task.communicates() ? &schedule.actions[task.subject] : nullptr;
      if (action != nullptr && action->kind == Action::Kind::kCollective) {
        const CollectiveCall& call = schedule.collectives[action->name];
        row.bytes = call.blocks.empty() ? call.bytes : action->bytes;
      } else if (action != nullptr && action->kind != Action::Kind::kAlgorithm &&
                 action->kind != Action::Kind::kAwait) {
        row.dst = plan_->gpus()[action->peer];
        row.bytes = action->bytes;
      }
      write_ops_row(out, row);
    }
    ++rank;
  }
}

}  // namespace flitwise
