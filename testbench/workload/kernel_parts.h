// What the kernels of collectives are put together from.
#pragma once

#include <algorithm>

#include "testbench/workload/collective.h"

namespace flitwise {

// What the thread blocks of a rank know. They each keep a copy.
struct Rank {
  const Collective* collective;
  unsigned own;
  unsigned channels;
  unsigned tree_arity;

  unsigned ranks() const { return collective->ranks(); }
  CollectiveKind kind() const { return collective->kind; }
  GpuId gpu(unsigned rank) const { return collective->communicator->gpu(rank); }
  Extent whole(unsigned channel) const { return Extent{0, collective->bytes}.part(channel, channels); }
  Extent block(unsigned rank, unsigned channel) const {
    return collective->block(rank).part(channel, channels);
  }
  std::uint64_t input(Extent extent) const { return collective->input_at(own, extent); }
  std::uint64_t output(Extent extent) const { return collective->output_at(own, extent); }
  const NodeRanks& nodes() const { return collective->communicator->nodes(); }
  // From the next rank on, so that the ranks do not all turn to one peer at once.
  Peers others() const {
    Peers peers;
    for (unsigned step = 1; step < ranks(); ++step) peers.push_back(gpu((own + step) % ranks()));
    return peers;
  }
};

inline Step on_channel(unsigned channel, Extent extent) {
  return {.bytes = extent.bytes, .from_connection = channel, .to_connection = channel};
}

inline void add_step(Kernel& kernel, double rate, const Step& step) {
  kernel.thread_blocks.push_back({rate, 1, [step](unsigned) { return step; }});
}

// Thread blocks that take `count` steps in turn.
inline void deal(Kernel& kernel, double rate, unsigned thread_blocks, unsigned count,
                 const std::function<Step(unsigned)>& step_at) {
  for (unsigned thread_block = 0; thread_block < std::min(thread_blocks, count); ++thread_block) {
    kernel.thread_blocks.push_back({rate, ceil_div(count - thread_block, thread_blocks), [=](unsigned index) {
                                      return step_at(thread_block + (index * thread_blocks));
                                    }});
  }
}

// relatives.cpp
struct Relatives {
  Peers parent;  // none at the root
  Peers children;
};
// In the algorithm's tree that has `root` at its top.
Relatives relatives_of(Rank rank, unsigned root, unsigned channel);
// The top of a channel's tree in an all_reduce.
unsigned tree_root(Rank rank, unsigned channel);
// Among the ranks that have its place in their nodes.
Relatives relatives_on_rail(Rank rank, unsigned channel);

// in_switch_kernels.cpp: each adds one channel
void add_in_switch(Kernel& kernel, double rate, Rank rank, unsigned channel);
void add_symmetric(Kernel& kernel, double rate, Rank rank, unsigned channel);

// exchange_kernels.cpp
void add_exchange(Kernel& kernel, const KernelConfig& config, Rank rank);

}  // namespace flitwise
