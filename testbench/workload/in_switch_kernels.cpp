// The kernels that load from and store to the buffers of all ranks of a node at once.
#include "testbench/workload/kernel_parts.h"

namespace flitwise {
namespace {

// What a switch reads, and what it writes.
constexpr std::uint64_t kTerms = kScratch;
constexpr std::uint64_t kResults = kScratch + kBufferStride;

// One access to a switch stands for one to each rank, so few threads make them: in NCCL, 5 warps of 20, or 7
// for up to 6 ranks.
unsigned reducer_window_sharers(unsigned ranks) { return 20 / (ranks <= 6 ? 7 : 5); }

// From the next one on.
Peers others_in_node(Rank rank) {
  const NodeRanks& nodes = rank.nodes();
  Peers peers;
  for (unsigned step = 1; step < nodes.fewest(); ++step)
    peers.push_back(rank.gpu(nodes.at(nodes.node_of(rank.own), nodes.place_of(rank.own) + step)));
  return peers;
}

// A root has the whole channel for it.
void add_reducer(Kernel& kernel, double rate, Rank rank, const Step& step) {
  if (has_root(rank.kind())) return add_step(kernel, rate, step);
  add_step(kernel, rate / 2, step);
  kernel.thread_blocks.back().window_sharers = reducer_window_sharers(rank.nodes().fewest());
}

// Between its reducing loads and its multicast stores, a rank's block goes up a tree of the ranks on its
// rail, and the sum comes down again. The output holds it meanwhile.
void add_reducers_across_nodes(Kernel& kernel, double rate, Rank rank, const Step& whole, Extent extent,
                               unsigned channel) {
  const auto first = static_cast<unsigned>(kernel.thread_blocks.size());
  const Relatives relatives = relatives_on_rail(rank, channel);
  const bool is_root = relatives.parent.empty();
  const std::uint64_t sum = rank.output(extent);
  Step reduce = whole;
  reduce.to = reduce.announces_to = {};
  reduce.remote_target.reset();
  reduce.target = sum;

  Step up = on_channel(channel, extent);
  up.source = sum;
  up.from = relatives.children;
  up.to = is_root ? relatives.children : relatives.parent;
  up.after = {first, 0};

  Step down = on_channel(channel, is_root ? Extent{} : extent);
  down.from = relatives.parent;
  down.to = relatives.children;
  (is_root ? up : down).target = sum;

  Step spread = whole;
  spread.from = {};
  spread.awaits = 0;
  spread.remote_source.reset();
  spread.source = sum;
  spread.after = is_root ? Step::Place{first, 1} : Step::Place{first + 1, 0};

  for (const std::array<Step, 2>& steps : {std::array{reduce, up}, std::array{down, spread}}) {
    kernel.thread_blocks.push_back({rate / 2, 2, [steps](unsigned index) { return steps.at(index); }});
    kernel.thread_blocks.back().window_sharers = 2;
  }
}

}  // namespace

// One thread block copies the input to a buffer that the switch reads. After a barrier, one makes reducing
// loads and multicast stores of the rank's block. After another, one copies the results to the output. They
// have about the shares of a channel that NCCL gives them in warps (device/all_reduce.h).
void add_in_switch(Kernel& kernel, double rate, Rank rank, unsigned channel) {
  const bool spans_nodes = rank.collective->spans_nodes();
  const Peers others = others_in_node(rank);
  const bool is_single = has_root(rank.kind());
  const unsigned blocks = is_single ? 1 : rank.nodes().fewest();
  const auto extent_of = [=](unsigned block) {
    if (spans_nodes)
      return Extent{0, rank.collective->bytes}.part(block, blocks).part(channel, rank.channels);
    return is_single ? rank.whole(channel) : rank.block(block, channel);
  };
  const bool reduces = adds(rank.kind());
  const bool spreads = !reduces || rank.kind() == CollectiveKind::kAllReduce;
  const std::uint64_t terms_are_in = 2 * channel;
  const std::uint64_t results_are_in = terms_are_in + 1;
  const Peers readers = is_single ? Peers{rank.gpu(rank.collective->root)} : others;
  if (reduces) {
    kernel.thread_blocks.push_back({rate / 2, blocks, [=](unsigned block) {
                                      const Extent extent = extent_of(block);
                                      Step step{.bytes = extent.bytes,
                                                .source = rank.input(extent),
                                                .target = kTerms + extent.offset,
                                                .in_switch = !is_single,
                                                .announced = terms_are_in};
                                      if (block + 1 == blocks) step.announces_to = readers;
                                      return step;
                                    }});
    kernel.thread_blocks.back().runs_ahead = true;
  }
  if (!is_single || rank.own == rank.collective->root) {
    const Extent extent = extent_of(rank.nodes().place_of(rank.own));
    Step step{.bytes = extent.bytes, .in_switch = true, .awaited = terms_are_in, .announced = results_are_in};
    if (reduces) {
      step.awaits = rank.nodes().fewest();
      step.from = others;
      step.remote_source = kTerms + extent.offset;
    } else {
      step.source = rank.input(extent);
    }
    if (spreads) {
      step.to = step.announces_to = others;
      step.remote_target = kResults + extent.offset;
    } else {
      step.target = rank.output(extent);
    }
    spans_nodes ? add_reducers_across_nodes(kernel, rate, rank, step, extent, channel)
                : add_reducer(kernel, rate, rank, step);
  }
  if (!spreads) return;
  kernel.thread_blocks.push_back({rate / 2, blocks, [=](unsigned block) {
                                    const Extent extent = extent_of(block);
                                    return Step{.bytes = extent.bytes,
                                                .source = kResults + extent.offset,
                                                .target = rank.output(extent),
                                                .awaits = block == 0 ? blocks : 0,
                                                .awaited = results_are_in};
                                  }});
}

// Between two barriers, a rank loads its block from the inputs of all, and stores the sum to the outputs of
// all. In one shot it adds up the whole vector for itself.
void add_symmetric(Kernel& kernel, double rate, Rank rank, unsigned channel) {
  const Collective& collective = *rank.collective;
  const bool in_switch = collective.algorithm == Algorithm::kInSwitch;
  const bool is_one_shot = collective.algorithm == Algorithm::kOneShot;
  const bool reduces = adds(rank.kind());
  const bool spreads = rank.kind() != CollectiveKind::kReduceScatter && !is_one_shot;
  const Extent extent = is_one_shot ? rank.whole(channel) : rank.block(rank.own, channel);
  const unsigned flags = rank.ranks() - (in_switch ? 0 : 1);
  const std::uint64_t all_have_started = 2 * channel;
  const std::uint64_t all_have_ended = all_have_started + 1;
  Step work{.bytes = extent.bytes,
            .in_switch = in_switch,
            .awaits = flags,
            .awaited = all_have_started,
            .announces_to = rank.others(),
            .announced = all_have_ended};
  // A switch includes the rank itself.
  if (!reduces || !in_switch) work.source = rank.input(extent);
  if (!spreads || !in_switch) work.target = rank.output(extent);
  if (reduces) {
    work.from = rank.others();
    work.remote_source = rank.input(extent);
  }
  if (spreads) {
    work.to = rank.others();
    work.remote_target = rank.output(extent);
  }
  const std::array steps{
      Step{.in_switch = in_switch, .announces_to = rank.others(), .announced = all_have_started}, work,
      Step{.awaits = flags, .awaited = all_have_ended}};
  kernel.thread_blocks.push_back({rate, steps.size(), [steps](unsigned index) { return steps.at(index); }});
  if (in_switch) kernel.thread_blocks.back().window_sharers = reducer_window_sharers(rank.ranks());
}

}  // namespace flitwise
