#include "testbench/workload/token_exchange.h"

#include <algorithm>
#include <utility>

namespace flitwise {

TokenExchange::TokenExchange(std::vector<GpuId> gpus, const Topology& topology, MoeRouting routing,
                             MoeMethod method, std::uint64_t seed)
    : gpus_(std::move(gpus)),
      nodes_(gpus_, topology),
      method_(method),
      tokens_(routing.tokens),
      most_holders_(std::min(routing.top_k, routing.ranks)),
      received_(gpus_.size()) {
  for (unsigned node = 0; routing.nodes_per_token != 0 && node < nodes_.count(); ++node)
    routing.nodes.push_back(nodes_[node]);
  const MoeRouter router(std::move(routing), seed);
  holders_.reserve(gpus_.size() * tokens_ * (1 + most_holders_));
  for (unsigned rank = 0; rank < gpus_.size(); ++rank) {
    for (unsigned token = 0; token < tokens_; ++token) {
      const std::vector<unsigned> own = router.ranks_of(rank, token);
      holders_.push_back(static_cast<std::uint16_t>(own.size()));
      holders_.insert(holders_.end(), own.begin(), own.end());
      holders_.insert(holders_.end(), most_holders_ - own.size(), 0);
      count_crossings(rank, own);
    }
  }
}

TokenExchange::TokenExchange(const std::vector<GpuId>& gpus, const Topology& topology, const TokenCall& call,
                             std::uint64_t seed)
    : TokenExchange(gpus, topology,
                    {.kind = RoutingKind::kUniform,
                     .ranks = static_cast<unsigned>(gpus.size()),
                     .tokens = call.tokens,
                     .experts = call.experts,
                     .top_k = call.top_k,
                     .nodes_per_token = call.nodes_per_token},
                    call.method, seed) {}

std::span<const std::uint16_t> TokenExchange::holders(unsigned rank, unsigned token) const {
  const std::size_t place = ((std::size_t{rank} * tokens_) + token) * (1 + most_holders_);
  return std::span(holders_).subspan(place + 1, holders_[place]);
}

void TokenExchange::count_crossings(unsigned rank, std::span<const unsigned> holders) {
  for (auto holder = holders.begin(); holder != holders.end(); ++holder) {
    ++received_[*holder];
    const unsigned node = nodes_.node_of(*holder);
    const bool is_remote = node != nodes_.node_of(rank);
    const bool is_forwarded = is_remote && method_ == MoeMethod::kByNode;
    const bool is_first =
        std::none_of(holders.begin(), holder, [&](unsigned each) { return nodes_.node_of(each) == node; });
    crossings_ += (*holder != (is_forwarded ? forwarder_in(node, rank) : rank) ? 1 : 0) +
                  (is_forwarded && is_first ? 1 : 0);
    network_crossings_ += is_remote && (is_first || !is_forwarded) ? 1 : 0;
  }
}

Time TokenExchange::launch(bool dispatches, const KernelConfig& config) const {
  if (method_ == MoeMethod::kByNode)
    return launch_time(dispatches ? config.by_node_dispatch_launch_ns : config.by_node_combine_launch_ns,
                       config);
  return launch_time(
      dispatches ? config.dispatch_launch_ns : config.combine_launch_ns.value_or(config.dispatch_launch_ns),
      config);
}

Step TokenExchange::token_step(unsigned rank, unsigned token, Phase phase) const {
  const bool dispatches = phase.dispatches;
  Step step{.bytes = phase.token_bytes};
  const std::uint64_t stride = ceil_div<std::uint64_t>(step.bytes, 256) * 256;
  const std::uint64_t at_holder = kScratch + (((std::uint64_t{rank} * tokens_) + token) * stride);
  (dispatches ? step.source : step.target) = (dispatches ? kInput : kOutput) + (token * stride);
  (dispatches ? step.remote_target : step.remote_source) = at_holder;
  for (const unsigned holder : holders(rank, token)) {
    if (holder == rank) {
      (dispatches ? step.target : step.source) = at_holder;
    } else {
      (dispatches ? step.to : step.from).push_back(gpus_[holder]);
    }
  }
  return step;
}

void TokenExchange::add_direct(Kernel& kernel, unsigned rank, Phase phase, const KernelConfig& config) const {
  const unsigned sharers = phase.dispatches ? 1 : config.combine_tokens;
  const unsigned count = std::min(wave(phase.dispatches, config), tokens_);
  kernel.shape = Kernel::Shape::kTokens;
  kernel.rate_setting = "collective.moe_channels";
  for (unsigned block = 0; block < count; ++block) {
    kernel.thread_blocks.push_back(
        {config.moe_gbyte_per_s / sharers,
         ceil_div(tokens_ - block, count),
         [=, this](unsigned index) { return token_step(rank, block + (index * count), phase); },
         {rank, 1},
         false,
         sharers});
  }
}

// It becomes thread block 0: it waits for the others of a dispatch, announces, and waits for the ranks that
// access this one's memory. The others of a combine wait for it.
void TokenExchange::add_barrier(Kernel& kernel, unsigned rank, bool dispatches) const {
  const bool is_in_node = method_ == MoeMethod::kByNode;
  const unsigned node = nodes_.node_of(rank);
  const auto ranks = static_cast<unsigned>(is_in_node ? nodes_[node].size() : gpus_.size());
  std::vector<Step> steps;
  for (ThreadBlock& block : kernel.thread_blocks) {
    if (dispatches) {
      steps.push_back({.after = Step::Place{static_cast<unsigned>(steps.size() + 1), block.steps - 1}});
      continue;
    }
    block.step_at = [own = std::move(block.step_at)](unsigned index) {
      Step step = own(index);
      if (index == 0) step.after = {0, 1};
      return step;
    };
  }
  Peers& others = steps.emplace_back().announces_to;
  for (unsigned i = 1; i < ranks; ++i)
    others.push_back(gpus_[is_in_node ? nodes_.at(node, nodes_.place_of(rank) + i) : (rank + i) % ranks]);
  steps.push_back({.awaits = ranks - 1});
  kernel.thread_blocks.insert(
      kernel.thread_blocks.begin(),
      {1, static_cast<unsigned>(steps.size()), [steps](unsigned index) { return steps[index]; }});
}

Kernel TokenExchange::kernel(unsigned rank, Phase phase, const KernelConfig& config) const {
  Kernel kernel{.launch = launch(phase.dispatches, config)};
  method_ == MoeMethod::kByNode ? add_by_node(kernel, rank, phase, config)
                                : add_direct(kernel, rank, phase, config);
  add_barrier(kernel, rank, phase.dispatches);
  return kernel;
}

}  // namespace flitwise
