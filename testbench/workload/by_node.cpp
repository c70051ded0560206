// MoE kernels in which a token crosses the network once for each node. A channel has a thread block for its
// rank's own tokens and, across nodes, one for those of the ranks on its rail. Each takes a few at a time.
#include <algorithm>

#include "testbench/workload/token_exchange.h"

namespace flitwise {
namespace {

constexpr unsigned kBatchTokens = 2;

}  // namespace

// Those with a holder that is wanted. The first round has the fewest.
template <class Wanted>
std::uint64_t TokenExchange::tokens_for(const Batch& batch, Wanted is_wanted) const {
  std::uint64_t count = 0;
  for (unsigned i = 0; i < kBatchTokens; ++i) {
    const unsigned token = batch.channel + (((batch.rounds_left * kBatchTokens) + i) * batch.channels);
    count += token < tokens_ && std::ranges::any_of(holders(batch.owner, token), is_wanted) ? 1 : 0;
  }
  return count;
}

Step TokenExchange::in_node_step(unsigned rank, unsigned holder, const Batch& batch, Phase phase) const {
  Step step{.bytes = phase.token_bytes * tokens_for(batch, [&](unsigned each) { return each == holder; })};
  const std::uint64_t stride = ceil_div<std::uint64_t>(kBatchTokens * phase.token_bytes, 256) * 256;
  const std::uint64_t place =
      (std::uint64_t{batch.owner} * tokens_) + (batch.rounds_left * batch.channels) + batch.channel;
  const std::uint64_t at_holder = kScratch + (place * stride % kBufferStride);
  (phase.dispatches ? step.source : step.target) =
      at_holder - kScratch + (phase.dispatches ? kInput : kOutput);
  if (holder == rank) {
    (phase.dispatches ? step.target : step.source) = at_holder;
  } else {
    (phase.dispatches ? step.remote_target : step.remote_source) = at_holder;
    (phase.dispatches ? step.to : step.from) = {gpus_[holder]};
  }
  return step;
}

// Between the batch's owner and the rank that stands in for it in `node`; `rank` is one of the two.
Step TokenExchange::across_step(unsigned rank, unsigned node, const Batch& batch, Phase phase) const {
  Step step{.bytes = phase.token_bytes *
                     tokens_for(batch, [&](unsigned each) { return nodes_.node_of(each) == node; }),
            .from_connection = batch.channel,
            .to_connection = batch.channel};
  const Peers peer{gpus_[rank == batch.owner ? forwarder_in(node, rank) : batch.owner]};
  if (phase.dispatches == (rank == batch.owner)) {
    step.source = kInput;
    step.to = peer;
  } else {
    step.from = peer;
    step.target = kOutput;
  }
  return step;
}

// In the order in which they turn to its node.
std::vector<unsigned> TokenExchange::owners_served_by(unsigned rank) const {
  const unsigned node = nodes_.node_of(rank);
  std::vector<unsigned> owners;
  for (unsigned back = 1; back < nodes_.count(); ++back) {
    for (const unsigned other : nodes_[(node + nodes_.count() - back) % nodes_.count()]) {
      if (forwarder_in(node, other) == rank) owners.push_back(other);
    }
  }
  return owners;
}

void TokenExchange::add_by_node(Kernel& kernel, unsigned rank, Phase phase,
                                const KernelConfig& config) const {
  const unsigned nodes = nodes_.count();
  const unsigned node = nodes_.node_of(rank);
  const auto size = static_cast<unsigned>(nodes_[node].size());
  const unsigned channels = std::min<unsigned>(config.by_node_channels / (nodes > 1 ? 2 : 1), tokens_);
  const unsigned rounds = ceil_div(tokens_, channels * kBatchTokens);
  kernel.shape = Kernel::Shape::kRounds;
  kernel.rounds = rounds;
  kernel.slot_sharers = std::max(1U, nodes - 1);
  if (nodes_.load_nics_evenly() && crossings_ != 0)
    kernel.network_share = static_cast<double>(network_crossings_) / static_cast<double>(crossings_);
  kernel.has_like_strands = kernel.fills_gaps = true;
  kernel.rate_setting = "collective.by_node_channels";
  const std::vector<unsigned> owners = owners_served_by(rank);
  const auto holder_at = [=, this](unsigned step) {
    return nodes_.at(node, nodes_.place_of(rank) + 1 + step);
  };
  for (unsigned channel = 0; channel < channels; ++channel) {
    const auto add = [&](unsigned steps, const auto& step_of) {
      kernel.thread_blocks.push_back(
          {config.by_node_gbyte_per_s,
           steps * rounds,
           [=](unsigned index) {
             return step_of(index % steps, Batch{rank, channel, channels, rounds - 1 - (index / steps)});
           },
           {kernel.network_share > 0 ? 0 : channel, static_cast<unsigned>(gpus_.size())}});
    };
    // A dispatch crosses the network first, and a combine last.
    add(nodes - 1 + size, [=, this](unsigned step, const Batch& batch) {
      if (!phase.dispatches) step = (step + nodes - 1) % (nodes - 1 + size);
      return step + 1 < nodes ? across_step(rank, (node + 1 + step) % nodes, batch, phase)
                              : in_node_step(rank, holder_at(step + 1 - nodes), batch, phase);
    });
    if (owners.empty()) continue;
    add(static_cast<unsigned>(owners.size()) * (1 + size), [=, this](unsigned step, Batch batch) {
      batch.owner = owners[step / (1 + size)];
      const unsigned own = (step + (phase.dispatches ? 0 : 1)) % (1 + size);
      return own == 0 ? across_step(rank, node, batch, phase)
                      : in_node_step(rank, holder_at(own - 1), batch, phase);
    });
  }
}

}  // namespace flitwise
