#include "testbench/cosim/rtl_fabric/rtl_comparison.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "testbench/cosim/rtl_fabric/rtl_limits.h"

namespace flitwise {
namespace {

constexpr double kTolerance = 0.02;

struct Means {
  double operations = 0;
  double latency_ns = 0;
  double per_ns = 0;  // operations

  void add(double ns) { latency_ns += (ns - latency_ns) / ++operations; }
};

Means means_of(const OpLog& log, const Recorder::Window& window) {
  Means means;
  Time last = 0;
  for (const OpLog::Op& op : log.ops) {
    if (!window.holds(op.completed)) continue;
    means.add(to_ns(op.completed - op.issued));
    last = std::max(last, op.completed);
  }
  means.per_ns = means.operations / to_ns(window.end == kNever ? last : window.end - window.start);
  return means;
}

// Of the mean of some groups' means; 0 for a single group.
double standard_error(const std::map<GpuId, Means>& groups) {
  const auto count = static_cast<double>(groups.size());
  double sum = 0;
  double squares = 0;
  for (const auto& [gpu, group] : groups) {
    sum += group.latency_ns;
    squares += group.latency_ns * group.latency_ns;
  }
  return count < 2 ? 0 : std::sqrt(std::max(0.0, squares - (sum * sum / count)) / (count * (count - 1)));
}

// Returns the standard error of the mean difference, from how it varies between GPUs. A row that is repeated
// has one id for all its attempts, which pair off in order.
double pair_off(const OpLog& model, const OpLog& rtl, const Recorder::Window& window,
                Result::RtlFabric& fabric) {
  std::map<std::pair<GpuId, std::uint64_t>, std::deque<const OpLog::Op*>> unpaired;
  for (const OpLog::Op& op : model.ops) unpaired[{op.gpu, op.id}].push_back(&op);
  std::map<GpuId, Means> differences;
  for (const OpLog::Op& op : rtl.ops) {
    auto& twins = unpaired[{op.gpu, op.id}];
    if (twins.empty()) continue;
    const OpLog::Op& twin = *twins.front();
    twins.pop_front();
    if (!window.holds(twin.completed)) continue;
    ++fabric.operations;
    const Time difference = (op.completed - op.issued) - (twin.completed - twin.issued);
    fabric.largest_difference_ns = std::max(fabric.largest_difference_ns, to_ns(std::abs(difference)));
    differences[op.gpu].add(to_ns(difference));
  }
  return standard_error(differences);
}

// Whether there was never more than one packet of the job under way.
bool is_one_at_a_time(const OpLog& log) {
  std::vector<OpLog::Op> ops = log.ops;
  std::ranges::sort(ops, {}, &OpLog::Op::issued);
  return std::ranges::all_of(ops, &OpLog::Op::is_one_packet) &&
         std::ranges::adjacent_find(
             ops, [](const auto& a, const auto& b) { return b.issued < a.completed; }) == ops.end();
}

// A cable's delay that is no whole number of cycles is rounded up in the RTL's cable, and in the model's next
// chip.
void judge_idle_times(Result& result) {
  constexpr double kUnderACycle = 0.999;
  const Result::RtlFabric& fabric = *result.rtl.fabric;
  for (const auto& [leg, place, model_ns, rtl_ns] : fabric.path) {
    if (std::abs(rtl_ns - model_ns) < kUnderACycle) continue;
    result.report(Status::kCheckFailed,
                  fmt::format("--rtl fabric: {} {} takes {:.2f} ns in the model and {:.2f} ns in the RTL",
                              leg, place, model_ns, rtl_ns));
  }
  if (fabric.largest_difference_ns == 0) return;
  result.report(Status::kCheckFailed,
                fmt::format("--rtl fabric: an operation on an idle fabric differs by {} ns",
                            fabric.largest_difference_ns));
}

}  // namespace

RtlComparison::RtlComparison(const System& system, Fabric& fabric, const Job& job)
    : fabric_(&fabric), job_(&job), notes_(require_rtl_system(system, fabric)), shapes_(system.config) {
  if (!job.again()) throw InputError("the RTL runs latency, traffic and native traces, but no kernels");
  followers_.assign(fabric.topology().gpus(), {{}, PathTable(fabric.spans(), fabric.diameter())});
  for (GpuId gpu = 0; Follower & follower : followers_) {
    fabric.gpu(gpu).issue_probe().on<IssueUnit::Completed>([&follower, &job, gpu](const auto& event) {
      const Completion& completion = event.completion;
      const Packet& last = *completion.last;
      if (last.stream != 0 || !is_access(last.kind) || is_failure(completion.status)) return;
      follower.ops.push_back({gpu, completion.id, completion.issued, completion.completed, true});
      if (!last.is_local() && job.window().holds(completion.completed))
        follower.path.add(completion, completion.issued);
    });
    ++gpu;
  }
}

OpLog RtlComparison::model_log() const {
  OpLog log;
  PathTable path(fabric_->spans(), fabric_->diameter());
  for (const Follower& follower : followers_) {
    log.ops.insert(log.ops.end(), follower.ops.begin(), follower.ops.end());
    path.merge(follower.path);
  }
  for (const PathRow& row : path.rows()) {
    const bool is_at_target = row.leg == "response" && row.place == "src";
    const auto* const step = std::ranges::find_if(kRtlSteps, [&](const RtlStep& each) {
      return is_at_target ? each.place == "dst" : each.leg == row.leg && each.place == row.place;
    });
    if (step != kRtlSteps.end()) log.step_ns.at(step - kRtlSteps.begin()) += row.ns;
  }
  return log;
}

// A cycle's difference can move a packet into another codeword, and near saturation change who wins from then
// on. So the tolerance is widened by what chance explains.
void RtlComparison::judge_times(const OpLog& model, const OpLog& rtl, bool has_backgrounds,
                                Result& result) const {
  Result::RtlFabric& fabric = *result.rtl.fabric;
  const Recorder::Window& window = job_->window();
  const Means expected = means_of(model, window);
  const Means got = means_of(rtl, window);
  const double error_ns = pair_off(model, rtl, window, fabric);
  if (fabric.operations == 0 || got.operations == 0) {
    const char* const problem = "no access completed in both, so no times were compared";
    if (fabric_->faults().empty()) {
      result.report(Status::kCheckFailed, fmt::format("--rtl fabric: {}", problem));
    } else {
      result.notes.emplace_back(problem);
    }
    return;
  }
  fabric.mean_latency_ratio = got.latency_ns / expected.latency_ns;
  fabric.throughput_ratio = got.per_ns / expected.per_ns;
  // A request that goes twice has no one path.
  for (std::size_t step = 0;
       fabric.links_retrained + fabric.requests_repeated == 0 && step < kRtlSteps.size(); ++step)
    fabric.path.push_back(
        {kRtlSteps.at(step).leg, kRtlSteps.at(step).place, model.step_ns.at(step), rtl.step_ns.at(step)});

  const bool has_losses = fabric.codewords_lost + result.fabric.phy.codewords_uncorrectable != 0;
  const bool was_struck =
      std::ranges::any_of(fabric_->faults(), [&](const Fault& fault) { return fault.start <= result.time; });
  const bool is_idle = !has_backgrounds && window.end == kNever && is_one_at_a_time(rtl);
  const char* const excuse = was_struck || (has_losses && fabric_->config().tiers.front().phy.ber != 0)
                                 ? "the RTL has errors and a recovery of its own"
                             : fabric_->links_can_fail() && !is_idle
                                 ? "where links can fail, the RTL orders and repeats requests in its own way"
                                 : nullptr;
  if (excuse != nullptr) {
    result.notes.push_back(fmt::format("{}, so its data are checked, and its times only reported", excuse));
    return;
  }
  if (has_losses)
    result.report(Status::kCheckFailed, "--rtl fabric: the RTL has lost codewords on a wire without errors");
  fabric.latency_tolerance = 0;
  if (is_idle) return judge_idle_times(result);
  const auto require = [&](const char* what, double ratio, double tolerance) {
    if (std::abs(ratio - 1) <= tolerance) return;
    result.report(Status::kCheckFailed,
                  fmt::format("--rtl fabric: the RTL's {} is {:.3f} times the model's", what, ratio));
  };
  constexpr double kErrors = 4;
  // GPUs also differ because their work does, so there is a limit to what that excuses.
  constexpr double kMostForErrors = 0.06;
  const double one_in_root = 1 / std::sqrt(expected.operations);
  fabric.latency_tolerance = kTolerance + (kCodewordSlots * one_in_root / expected.latency_ns) +
                             std::min(kMostForErrors, kErrors * error_ns / expected.latency_ns);
  require("mean latency", *fabric.mean_latency_ratio, *fabric.latency_tolerance);
  if (window.end != kNever) require("throughput", *fabric.throughput_ratio, kTolerance + (one_in_root / 2));
}

void RtlComparison::conclude(std::span<const std::unique_ptr<Job>> backgrounds, std::uint64_t seed,
                             const RtlRun::GoOn& go_on, Result& result) const {
  if (result.status != Status::kOk) {
    result.problems.emplace_back(
        "--rtl fabric: the RTL was not run, as the job did not succeed on the model");
    return;
  }
  const Time end = job_->window().end == kNever ? result.time : job_->window().end;
  if (end > kLongestRtlRun)
    throw InputError(fmt::format("the job lasts {} us, and the RTL runs up to {}", end / kMicrosecond,
                                 kLongestRtlRun / kMicrosecond));
  std::vector<std::unique_ptr<Job>> jobs;
  jobs.push_back(job_->again());
  for (const auto& background : backgrounds) jobs.push_back(background->again());

  std::optional<RtlRun> run;
  try {
    run.emplace(shapes_, *fabric_, jobs, seed);
    if (!run->run(end, go_on)) result.report(Status::kInterrupted, "interrupted in the run of the RTL");
  } catch (const CheckFailure& failure) {
    result.report(Status::kCheckFailed, fmt::format("--rtl fabric: {}", failure.what()));
  }
  if (run) run->fill_in(result.rtl);
  if (result.status != Status::kOk) return;
  Result own;
  jobs.front()->conclude(run->job_end(), own);
  for (const std::string& problem : own.problems)
    result.report(Status::kCheckFailed, "--rtl fabric: " + problem);
  judge_times(model_log(), run->log(), !backgrounds.empty(), result);
}

}  // namespace flitwise
