// The thread blocks of one rank, for rings, trees and direct sends, and the choice among all kinds.

#include <algorithm>

#include "testbench/workload/kernel_parts.h"
#include "testbench/workload/nccl_tuning.h"

namespace flitwise {
namespace {

using Kind = CollectiveKind;

// Positions 1 to N reduce the block of the rank that far upstream, which ends with the rank's own. Positions
// N to 2N - 1 gather.
void add_ring(Kernel& kernel, double rate, Rank rank, unsigned channel) {
  const Communicator::Order& order = rank.collective->communicator->ring(channel);
  const unsigned ranks = rank.ranks();
  const auto place = static_cast<unsigned>(std::ranges::find(order, rank.own) - order.begin());
  const unsigned first = rank.kind() == Kind::kAllGather ? ranks : 1;
  const unsigned last = rank.kind() == Kind::kReduceScatter ? ranks : (2 * ranks) - 1;
  kernel.thread_blocks.push_back({rate, last - first + 1, [=, &order](unsigned index) {
                                    const auto upstream = [&](unsigned distance) {
                                      return order[(place + (2 * ranks) - distance) % ranks];
                                    };
                                    const unsigned position = first + index;
                                    const Extent extent = rank.block(upstream(position), channel);
                                    Step step = on_channel(channel, extent);
                                    if (position != first) step.from = {rank.gpu(upstream(1))};
                                    if (position != last) step.to = {rank.gpu(upstream(ranks - 1))};
                                    if (position <= ranks) step.source = rank.input(extent);
                                    if (position >= ranks) step.target = rank.output(extent);
                                    return step;
                                  }});
}

Step towards_root(Rank rank, const Relatives& relatives, unsigned channel, Extent extent) {
  Step step = on_channel(channel, extent);
  step.source = rank.input(extent);
  step.from = relatives.children;
  step.to = relatives.parent;
  if (relatives.parent.empty()) step.target = rank.output(extent);
  return step;
}

Step from_root(Rank rank, const Relatives& relatives, unsigned channel, Extent extent) {
  Step step = on_channel(channel, extent);
  step.target = rank.output(extent);
  step.from = relatives.parent;
  step.to = relatives.children;
  step.in_switch = rank.collective->algorithm == Algorithm::kInSwitch;
  if (relatives.parent.empty()) step.source = rank.input(extent);
  return step;
}

// broadcast and reduce; all_gather and reduce_scatter as one of those for each rank.
void add_rooted(Kernel& kernel, double rate, Rank rank, unsigned channel) {
  const bool is_single = has_root(rank.kind());
  kernel.thread_blocks.push_back(
      {rate, is_single ? 1 : rank.ranks(), [=](unsigned index) {
         const Relatives relatives = relatives_of(rank, is_single ? rank.collective->root : index, channel);
         return (adds(rank.kind()) ? towards_root : from_root)(
             rank, relatives, channel, is_single ? rank.whole(channel) : rank.block(index, channel));
       }});
}

// Half of a channel reduces towards the root, and half spreads the result.
void add_tree_all_reduce(Kernel& kernel, double rate, Rank rank, unsigned channel) {
  const Relatives relatives = relatives_of(rank, tree_root(rank, channel), channel);
  Step up = towards_root(rank, relatives, channel, rank.whole(channel));
  if (relatives.parent.empty()) {
    up.to = relatives.children;
    add_step(kernel, rate, up);
    return;
  }
  add_step(kernel, rate / 2, up);
  add_step(kernel, rate / 2, from_root(rank, relatives, channel, rank.whole(channel)));
}

// Every rank sends its input to all, and adds up what it gets.
void add_one_shot(Kernel& kernel, double rate, Rank rank, unsigned channel) {
  const Extent extent = rank.whole(channel);
  Step send = on_channel(channel, extent);
  send.source = rank.input(extent);
  Step sum = send;
  send.to = sum.from = rank.others();
  send.in_switch = rank.collective->algorithm == Algorithm::kInSwitch;
  sum.target = rank.output(extent);
  add_step(kernel, rate, send);
  add_step(kernel, rate, sum);
}

// With flags in the data, blocks go straight to their owners, and results straight to all, on connections of
// their own.
void add_direct(Kernel& kernel, const KernelConfig& config, Rank rank) {
  const double rate = channel_rate(rank.collective->protocol, config);
  const bool reduces = adds(rank.kind());
  const bool gathers = rank.kind() != Kind::kReduceScatter;
  const unsigned peers = rank.ranks() - 1;
  if (reduces) {
    deal(kernel, rate, config.channels, peers * rank.channels, [=](unsigned index) {
      const unsigned peer = (rank.own + 1 + (index % peers)) % rank.ranks();
      const Extent extent = rank.block(peer, index / peers);
      return Step{.bytes = extent.bytes,
                  .source = rank.input(extent),
                  .to = {rank.gpu(peer)},
                  .to_connection = index / peers};
    });
  }
  for (unsigned channel = 0; channel < rank.channels; ++channel) {
    const Extent extent = rank.block(rank.own, channel);
    add_step(kernel, rate,
             {.bytes = extent.bytes,
              .source = rank.input(extent),
              .target = rank.output(extent),
              .from = reduces ? rank.others() : Peers{},
              .to = gathers ? rank.others() : Peers{},
              .from_connection = channel,
              .to_connection = rank.channels + channel,
              .in_switch = rank.collective->algorithm == Algorithm::kInSwitch});
  }
  if (!gathers) return;
  deal(kernel, rate, config.channels, peers * rank.channels, [=](unsigned index) {
    const unsigned peer = (rank.own + peers - (index % peers)) % rank.ranks();
    const Extent extent = rank.block(peer, index / peers);
    return Step{.bytes = extent.bytes,
                .target = rank.output(extent),
                .from = {rank.gpu(peer)},
                .from_connection = rank.channels + (index / peers)};
  });
}

using ChannelBuilder = void (*)(Kernel&, double, Rank, unsigned);

// Null for what add_direct builds.
ChannelBuilder builder_of(const Collective& collective, const KernelConfig& config) {
  if (collective.is_symmetric(config)) return add_symmetric;
  const Algorithm algorithm = collective.algorithm;
  const bool is_all_reduce = collective.kind == Kind::kAllReduce;
  if (algorithm == Algorithm::kInSwitch && collective.protocol == Protocol::kSimple) return add_in_switch;
  if (has_root(collective.kind)) return add_rooted;
  if (algorithm == Algorithm::kRing) return add_ring;
  if (algorithm == Algorithm::kTree) return is_all_reduce ? add_tree_all_reduce : add_rooted;
  return is_all_reduce && algorithm != Algorithm::kTwoShot ? add_one_shot : nullptr;
}

}  // namespace

Kernel kernel_for(const Collective& collective, unsigned rank, const KernelConfig& config) {
  // Within a domain, NCCL's tree is a chain.
  const Rank own{&collective, rank, collective.channels(config), config.tuning == Tuning::kFastest ? 2U : 1U};
  Kernel kernel{.name = collective.name,
                .launch = collective.launch(config),
                .protocol = collective.protocol,
                .type = collective.type,
                .group = static_cast<GroupId>(collective.group + own.nodes().node_of(rank)),
                .space = collective.space};
  if (is_exchange(collective.kind)) kernel.most_simple_slice = most_message_slice(collective, config);
  kernel.chunk_bytes = kernel.sizes(config).chunk;
  const ChannelBuilder builder = builder_of(collective, config);
  if (own.channels >= static_cast<unsigned>(config.channels)) kernel.rate_setting = "collective.channels";
  if (is_exchange(collective.kind)) {
    add_exchange(kernel, config, own);
  } else if (builder == nullptr) {
    add_direct(kernel, config, own);
    for (ThreadBlock& block : kernel.thread_blocks) block.strand = {0, own.ranks()};
  } else {
    for (unsigned channel = 0; channel < own.channels; ++channel) {
      const std::size_t first = kernel.thread_blocks.size();
      builder(kernel, channel_rate(collective.protocol, config), own, channel);
      for (ThreadBlock& block : std::span(kernel.thread_blocks).subspan(first))
        block.strand = builder == add_symmetric
                           ? ThreadBlock::Strand{(std::uint64_t{rank} << 32) + channel, 1}
                           : ThreadBlock::Strand{channel, own.ranks()};
    }
    kernel.has_like_strands = true;
    kernel.halves_steps = builder == add_ring;
    if (builder == add_ring) {
      kernel.shape = Kernel::Shape::kRing;
      kernel.drains_in_step = std::array{0U, 40U, 12U}.at(static_cast<std::size_t>(kernel.protocol));
    }
    if (builder == add_in_switch) kernel.chunk_bytes = in_switch_chunk(collective, own.channels);
    if (builder == add_symmetric) {
      kernel.shape = Kernel::Shape::kMessage;
      kernel.chunk_bytes = kBufferStride;
    }
  }
  kernel.length = Extent{0, collective.longest_step()}.part(0, own.channels).bytes;
  return kernel;
}

}  // namespace flitwise
