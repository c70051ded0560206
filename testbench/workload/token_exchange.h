#pragma once

#include <span>

#include "testbench/workload/kernel.h"
#include "testbench/workload/moe_routing.h"
#include "testbench/workload/node_ranks.h"

namespace flitwise {

// The tokens of one MoE layer, and the kernels that move them. A dispatch stores each token to the ranks of
// its experts, once to each, and ends with a barrier. A combine begins with one, and loads and adds those
// ranks' results. By node, the rank on the token's own rail does that for it in each other node.
class TokenExchange {
 public:
  struct Phase {
    bool dispatches;
    std::uint64_t token_bytes;
  };

  // Throws an InputError as a MoeRouter does.
  TokenExchange(std::vector<GpuId> gpus, const Topology& topology, MoeRouting routing, MoeMethod method,
                std::uint64_t seed);
  TokenExchange(const std::vector<GpuId>& gpus, const Topology& topology, const TokenCall& call,
                std::uint64_t seed);

  const std::vector<GpuId>& gpus() const { return gpus_; }
  // Tokens, by rank, its own included.
  const std::vector<std::uint64_t>& received() const { return received_; }
  // Copies of tokens that go from one GPU to another, and those of them that go to another node.
  std::uint64_t crossings() const { return crossings_; }
  std::uint64_t network_crossings() const { return network_crossings_; }
  // Tokens of a rank that the direct method has under way at once.
  static unsigned wave(bool dispatches, const KernelConfig& config) {
    return config.moe_channels * (dispatches ? 1 : config.combine_tokens);
  }
  Time launch(bool dispatches, const KernelConfig& config) const;
  // This must outlive it.
  Kernel kernel(unsigned rank, Phase phase, const KernelConfig& config) const;

 private:
  // The tokens of one rank that a thread block takes in one round.
  struct Batch {
    unsigned owner;
    unsigned channel;
    unsigned channels;
    unsigned rounds_left;
  };

  std::span<const std::uint16_t> holders(unsigned rank, unsigned token) const;
  unsigned forwarder_in(unsigned node, unsigned rank) const { return nodes_.at(node, nodes_.place_of(rank)); }
  void count_crossings(unsigned rank, std::span<const unsigned> holders);
  void add_barrier(Kernel& kernel, unsigned rank, bool dispatches) const;

  Step token_step(unsigned rank, unsigned token, Phase phase) const;
  void add_direct(Kernel& kernel, unsigned rank, Phase phase, const KernelConfig& config) const;

  // by_node.cpp
  template <class Wanted>
  std::uint64_t tokens_for(const Batch& batch, Wanted is_wanted) const;
  Step in_node_step(unsigned rank, unsigned holder, const Batch& batch, Phase phase) const;
  Step across_step(unsigned rank, unsigned node, const Batch& batch, Phase phase) const;
  std::vector<unsigned> owners_served_by(unsigned rank) const;
  void add_by_node(Kernel& kernel, unsigned rank, Phase phase, const KernelConfig& config) const;

  std::vector<GpuId> gpus_;
  NodeRanks nodes_;
  MoeMethod method_;
  unsigned tokens_;
  unsigned most_holders_;
  std::vector<std::uint16_t> holders_;  // [rank][token]: their number, and then room for the most
  std::vector<std::uint64_t> received_;
  std::uint64_t crossings_ = 0;
  std::uint64_t network_crossings_ = 0;
};

}  // namespace flitwise
