#include "testbench/workload/step_samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "testbench/workload/fast_forward.h"

namespace flitwise {
namespace {

constexpr std::ptrdiff_t kMostCollectiveRanks = 8;
constexpr std::uint64_t kLongerCollectiveBytes = 32 << 20;
constexpr std::ptrdiff_t kMostExchangeRanks = 16;
constexpr unsigned kLeastExchangeTokens = 128;

bool differ_only_in_size(const StepCall& one, const StepCall& other) {
  return one.part == other.part && one.kind == other.kind && one.groups == other.groups;
}

}  // namespace

double StepSamples::Sample::load() const {
  if (exchange == nullptr) return static_cast<double>(bytes) / static_cast<double>(gpus.size());
  const std::vector<std::uint64_t>& received = exchange->received();
  return static_cast<double>(std::ranges::max(received)) * static_cast<double>(exchange->crossings()) /
         std::accumulate(received.begin(), received.end(), 0.0);
}

StepSamples::StepSamples(const StepPlan& plan, const SystemConfig& config, const Topology& topology,
                         Options options)
    : plan_(&plan), config_(&config), topology_(&topology), options_(options) {
  std::vector<CollectiveSpec> specs;
  for (const StepCall& call : plan.calls()) {
    if (Wide{call.bytes} * (call.tokens ? call.tokens->tokens : 1) > config.gpu.memory_bytes)
      throw InputError(fmt::format("one {} of the step is larger than gpu.memory_bytes", call.name()));
    bases_.push_back(call.tokens ? add_exchange(call) : add_collective(call, specs));
  }
  if (specs.empty()) return;
  auto phase = collectives_.emplace(std::move(specs), config).phases().begin();
  for (Sample& sample : samples_) {
    if (sample.exchange == nullptr) sample.collective = &(phase++)->collectives.front();
  }
}

// The first and the last, so that they lie as far apart as the group.
std::vector<GpuId> StepSamples::some_of(std::vector<GpuId> group, std::ptrdiff_t most) {
  if (std::ssize(group) > most) group.erase(group.begin() + (most / 2), group.end() - (most / 2));
  return group;
}

// Then only their own links limit them, however many they are.
bool StepSamples::share_their_switches(const std::vector<GpuId>& gpus) const {
  const auto neighbours = [&](GpuId gpu) {
    std::multiset<ChipId> chips;
    for (const Topology::Peer& peer : topology_->ports(gpu)) {
      if (!topology_->is_nic(peer.chip)) chips.insert(peer.chip);
    }
    return std::pair(topology_->node_of(gpu), chips);
  };
  return std::ranges::all_of(
      gpus, [&, first = neighbours(gpus.front())](GpuId gpu) { return neighbours(gpu) == first; });
}

StepSamples::Sample StepSamples::exchange_of(const StepCall& call, const std::vector<GpuId>& gpus,
                                             unsigned tokens) {
  TokenCall own = call.tokens.value_or(TokenCall());
  own.tokens = tokens;
  return {&call, gpus, call.bytes,
          &exchanges_.try_emplace({gpus.size(), tokens}, gpus, *topology_, own, options_.seed).first->second};
}

// The first wave of tokens goes faster than the later ones, so even the shorter sample has more.
StepSamples::Basis StepSamples::add_exchange(const StepCall& call) {
  const TokenCall tokens = call.tokens.value_or(TokenCall());
  const Sample whole = exchange_of(call, call.widest, tokens.tokens);
  const std::vector<GpuId> gpus =
      share_their_switches(call.widest) ? some_of(call.widest, kMostExchangeRanks) : call.widest;
  const unsigned shorter =
      std::max(kLeastExchangeTokens, TokenExchange::wave(tokens.dispatches, config_->kernel) * 6 / 5);
  const bool gains =
      tokens.tokens >= shorter && 3 * gpus.size() * shorter < call.widest.size() * tokens.tokens;
  if (options_.is_exact || tokens.method != MoeMethod::kDirect || !gains ||
      whole.payload() / config_->gpu.compute_packet_bytes <= FastForward::kMostExactPackets) {
    samples_.push_back(whole);
    return {whole, samples_.size() - 1, false};
  }
  samples_.insert(samples_.end(), {exchange_of(call, gpus, shorter), exchange_of(call, gpus, 2 * shorter)});
  return {whole, samples_.size() - 2, true};
}

CollectiveSpec StepSamples::spec_of(const StepCall& call, std::vector<GpuId> gpus,
                                    std::vector<std::uint64_t> sizes) const {
  CollectiveSpec spec;
  spec.kind = call.kind;
  spec.groups = {std::move(gpus)};
  spec.sizes = std::move(sizes);
  spec.kernel = config_->kernel;
  spec.type = DataType::kBf16;
  return spec;
}

// A pair stands for all calls that differ only in size, and has the method of the longest.
StepSamples::Basis StepSamples::add_collective(const StepCall& call, std::vector<CollectiveSpec>& specs) {
  const Sample whole{&call, call.widest, call.bytes};
  const bool is_short =
      call.bytes * call.groups.size <=
      kLongerCollectiveBytes * std::min<std::uint64_t>(call.groups.size, kMostCollectiveRanks);
  if (options_.is_exact || call.part != StepPart::kData || is_short) {
    samples_.push_back(whole);
    specs.push_back(spec_of(call, call.widest, {call.bytes}));
    return {whole, samples_.size() - 1, false};
  }
  for (const Basis& basis : bases_) {
    if (basis.is_pair && differ_only_in_size(call, *basis.whole.call)) return {whole, basis.first, true};
  }
  std::uint64_t longest_block = 0;
  for (const StepCall& other : plan_->calls()) {
    if (differ_only_in_size(call, other))
      longest_block = std::max(longest_block, other.bytes / other.groups.size);
  }
  // GPUs that are wired to each other have only the links to those that take part.
  const bool is_meshed =
      topology_->node_of(call.widest.front()) == topology_->node_of(call.widest[1]) &&
      std::ranges::any_of(topology_->ports(call.widest.front()),
                          [&](const Topology::Peer& peer) { return topology_->is_gpu(peer.chip); });
  const std::vector<GpuId> gpus = is_meshed ? call.widest : some_of(call.widest, kMostCollectiveRanks);
  const std::uint64_t ranks = gpus.size();
  const CollectivePlan longest({spec_of(call, gpus, {ranks * longest_block})}, *config_);
  const Collective& method = longest.phases().front().collectives.front();
  const std::uint64_t block = kLongerCollectiveBytes / ranks;
  const std::uint64_t shorter =
      ranks * std::bit_floor(std::clamp<std::uint64_t>(longest_block, 32, block)) / 2;
  specs.push_back(spec_of(call, gpus, {shorter, 2 * shorter}));
  specs.back().overrides = {method.algorithm, method.protocol};
  samples_.insert(samples_.end(), {{&call, gpus, shorter}, {&call, gpus, 2 * shorter}});
  return {whole, samples_.size() - 2, true};
}

double StepSamples::bytes_per_gpu(std::size_t call) const {
  const auto& [whole, first, is_pair] = bases_[call];
  const auto ranks = static_cast<double>(whole.gpus.size());
  if (is_pair && whole.exchange == nullptr) return whole.load() * (ranks - 1);
  return static_cast<double>((is_pair ? whole : samples_[first]).payload()) / ranks;
}

// The line rises at least as the busy time of a wire does. A collective passes a block on once for each other
// rank.
StepSamples::Timing StepSamples::timing_of(std::size_t call, std::span<const Timing> timings) const {
  const auto& [whole, first, is_pair] = bases_[call];
  if (!is_pair) return timings[first];
  const Sample& longer = samples_[first + 1];
  const double time = to_ns(timings[first + 1].time);
  const double slope = (time - to_ns(timings[first].time)) / (longer.load() - samples_[first].load());
  double ns = time + (std::clamp(slope, std::min(time, to_ns(timings[first + 1].busy)) / longer.load(),
                                 time / longer.load()) *
                      (whole.load() - longer.load()));
  const auto ranks = static_cast<double>(whole.gpus.size());
  if (longer.collective != nullptr) {
    const double launch = std::min(ns, to_ns(longer.collective->launch(config_->kernel)));
    ns = launch + ((ns - launch) * (ranks - 1) / static_cast<double>(longer.gpus.size() - 1));
  }
  const double share = timings[first + 1].simulated_share * static_cast<double>(longer.payload()) /
                       (bytes_per_gpu(call) * ranks);
  return {from_ns(std::min(ns, to_ns(kLastTime))), std::min(1.0, share)};
}

}  // namespace flitwise
