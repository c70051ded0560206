#include "testbench/workload/collective_choice.h"

#include <fmt/format.h>

#include <limits>

#include "models/base/check.h"
#include "testbench/workload/collective_estimate.h"
#include "testbench/workload/nccl_tuning.h"

namespace flitwise {
namespace {

using Kind = CollectiveKind;

constexpr double kInfinite = std::numeric_limits<double>::infinity();

// Why it cannot run, or nothing.
std::string_view obstacle(Kind kind, const NodeRanks& nodes, Algorithm algorithm, Protocol protocol,
                          const SystemConfig& config) {
  if (algorithm >= Algorithm::kOneShot && kind != Kind::kAllReduce)
    return "only all_reduce has it; use direct";
  if (is_exchange(kind) && (algorithm == Algorithm::kTree || algorithm == Algorithm::kInSwitch))
    return "each message has one sender and one receiver; use direct or ring";
  if (algorithm != Algorithm::kInSwitch) return {};
  if (!config.can_reduce()) return kReductionNeeds;
  if (nodes.count() > 1 && (kind != Kind::kAllReduce || protocol != Protocol::kSimple))
    return "across nodes, only all_reduce has it, under --protocol simple";
  if (nodes.count() > 1 && (!nodes.are_alike() || nodes.fewest() < 2))
    return "across nodes, each must have the same number of ranks, and at least 2";
  if (protocol != Protocol::kSimple && adds(kind) && kind != Kind::kAllReduce)
    return "a reducing load carries no flags; use --protocol simple";
  return {};
}

bool is_considered(const Collective& collective, const Overrides& overrides, const KernelConfig& config) {
  const Algorithm algorithm = collective.algorithm;

  if (algorithm == Algorithm::kDirect && collective.kind == Kind::kAllReduce) return false;
  if (overrides.protocol.value_or(collective.protocol) != collective.protocol) return false;
  if (overrides.algorithm)
    return algorithm == overrides.algorithm ||
           (is_direct(algorithm) && overrides.algorithm == Algorithm::kDirect);
  if (is_exchange(collective.kind))
    return is_direct(algorithm) && (overrides.protocol || collective.protocol != Protocol::kLl128);
  const auto ranks = static_cast<int>(collective.ranks());
  const bool follows_nccl = config.tuning != Tuning::kFastest;
  if (follows_nccl && algorithm == Algorithm::kInSwitch && ranks <= 2) return false;
  if (config.symmetric && !has_root(collective.kind) && !collective.spans_nodes()) {
    if (is_direct(algorithm) || algorithm == Algorithm::kInSwitch) return true;
    if (follows_nccl) return false;
  }
  if (algorithm == Algorithm::kInSwitch)
    return (follows_nccl ? !has_root(collective.kind) : collective.kind == Kind::kAllReduce) &&
           collective.protocol == Protocol::kSimple;
  if (algorithm == Algorithm::kTree) return !has_blocks(collective.kind) && ranks >= config.tree_min_ranks;
  return !is_direct(algorithm) || ranks <= config.direct_max_ranks;
}

}  // namespace

std::string_view obstacle_to(CollectiveKind kind, const NodeRanks& nodes, const Overrides& overrides,
                             const SystemConfig& config) {
  return overrides.algorithm ? obstacle(kind, nodes, *overrides.algorithm,
                                        overrides.protocol.value_or(Protocol::kSimple), config)
                             : "";
}

void require_possible(CollectiveKind kind, const NodeRanks& nodes, const Overrides& overrides,
                      const SystemConfig& config) {
  const std::string_view why = obstacle_to(kind, nodes, overrides, config);
  if (!why.empty())
    throw InputError(fmt::format("{} cannot run with --algorithm {}: {}", name_of(kind),
                                 kAlgorithmNames.at(static_cast<std::size_t>(*overrides.algorithm)), why));
}

void MethodChooser::choose(Collective& collective, const Overrides& overrides) {
  const NodeRanks& nodes = collective.communicator->nodes();
  require_possible(collective.kind, nodes, overrides, *config_);
  std::vector<Collective> candidates;
  // The ring has the most steps, so it goes last, when the best time so far can cut its dry run short.
  for (const Algorithm algorithm : {Algorithm::kInSwitch, Algorithm::kTree, Algorithm::kDirect,
                                    Algorithm::kTwoShot, Algorithm::kOneShot, Algorithm::kRing}) {
    for (const Protocol protocol : {Protocol::kSimple, Protocol::kLl128, Protocol::kLl}) {
      collective.algorithm = algorithm;
      collective.protocol = protocol;
      if (obstacle(collective.kind, nodes, algorithm, protocol, *config_).empty() &&
          is_considered(collective, overrides, config_->kernel))
        candidates.push_back(collective);
    }
  }
  collective = candidates.at(0);
  if (candidates.size() == 1) return;
  // NCCL has no way to ask for a direct kernel.
  if (!overrides.algorithm || !is_direct(*overrides.algorithm) || is_exchange(collective.kind)) {
    const auto expected_us = [&](const Collective& each) {
      return nccl_estimate(each, config_->kernel, *topology_).value_or(kInfinite);
    };
    collective = std::ranges::min(candidates, {}, expected_us);
    if (expected_us(collective) < kInfinite) return;
  }
  if (!network_) network_.emplace(*config_, *topology_);
  double best_ns = kInfinite;
  for (const Collective& candidate : candidates) {
    if (const double ns = estimate_ns(candidate, config_->kernel, *network_, best_ns); ns < best_ns) {
      best_ns = ns;
      collective = candidate;
    }
  }
}

}  // namespace flitwise
