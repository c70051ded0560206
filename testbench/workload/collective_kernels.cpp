// The thread blocks of one rank, for each algorithm.

#include <algorithm>

#include "testbench/workload/collective.h"
#include "testbench/workload/nccl_tuning.h"

namespace flitwise {
namespace {

using Kind = CollectiveKind;

// One access to a switch stands for one to each rank, so few threads make them: in NCCL, 5 warps of 20, or 7
// for up to 6 ranks.
unsigned reducer_window_sharers(unsigned ranks) { return 20 / (ranks <= 6 ? 7 : 5); }

// What the thread blocks of a rank know. They each keep a copy.
struct Rank {
  const Collective* collective;
  unsigned own;
  unsigned channels;
  unsigned tree_arity;

  unsigned ranks() const { return collective->ranks(); }
  Kind kind() const { return collective->kind; }
  GpuId gpu(unsigned rank) const { return collective->communicator->gpu(rank); }
  Extent whole(unsigned channel) const { return Extent{0, collective->bytes}.part(channel, channels); }
  Extent block(unsigned rank, unsigned channel) const {
    return collective->block(rank).part(channel, channels);
  }
  std::uint64_t input(Extent extent) const { return collective->input_at(own, extent); }
  std::uint64_t output(Extent extent) const { return collective->output_at(own, extent); }
  // From the next rank on, so that the ranks do not all turn to one peer at once.
  Peers others() const {
    Peers peers;
    for (unsigned step = 1; step < ranks(); ++step) peers.push_back(gpu((own + step) % ranks()));
    return peers;
  }
};

Step on_channel(unsigned channel, Extent extent) {
  return {.bytes = extent.bytes, .from_connection = channel, .to_connection = channel};
}

void add_step(Kernel& kernel, double rate, const Step& step) {
  kernel.thread_blocks.push_back({rate, 1, [step](unsigned) { return step; }});
}

// Thread blocks that take `count` steps in turn.
void deal(Kernel& kernel, double rate, unsigned thread_blocks, unsigned count,
          const std::function<Step(unsigned)>& step_at) {
  for (unsigned thread_block = 0; thread_block < std::min(thread_blocks, count); ++thread_block) {
    kernel.thread_blocks.push_back({rate, ceil_div(count - thread_block, thread_blocks), [=](unsigned index) {
                                      return step_at(thread_block + (index * thread_blocks));
                                    }});
  }
}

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

struct Relatives {
  Peers parent;  // none at the root
  Peers children;
};

// A chain along the ring, a binary tree or a star. Odd channels mirror the binary tree, so that leaves do the
// work of inner nodes there.
Relatives relatives_of(Rank rank, unsigned root, unsigned channel) {
  const Algorithm algorithm = rank.collective->algorithm;
  const unsigned ranks = rank.ranks();
  const Communicator::Order& order =
      rank.collective->communicator->ring(algorithm == Algorithm::kRing ? channel : 0);
  const auto place_of = [&](unsigned wanted) {
    return static_cast<unsigned>(std::ranges::find(order, wanted) - order.begin());
  };
  const bool is_mirrored = algorithm == Algorithm::kTree ? channel % 2 == 1 : adds(rank.kind());
  const unsigned arity = algorithm == Algorithm::kRing   ? 1
                         : algorithm == Algorithm::kTree ? rank.tree_arity
                                                         : ranks;
  const unsigned origin = place_of(root);
  const auto mirror = [&](unsigned node) { return is_mirrored ? (ranks - node) % ranks : node; };
  const auto gpu_at = [&](unsigned node) { return rank.gpu(order[(origin + mirror(node)) % ranks]); };
  const unsigned node = mirror((place_of(rank.own) + ranks - origin) % ranks);
  Relatives relatives;
  if (node != 0) relatives.parent = {gpu_at((node - 1) / arity)};
  for (unsigned child = (node * arity) + 1; child <= (node + 1) * arity && child < ranks; ++child)
    relatives.children.push_back(gpu_at(child));
  return relatives;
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
  const Communicator::Order& order = rank.collective->communicator->ring(0);
  const Relatives relatives = relatives_of(rank, channel % 2 == 0 ? order.front() : order.back(), channel);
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

// A root has the whole channel for it.
void add_reducer(Kernel& kernel, double rate, Rank rank, const Step& step) {
  if (has_root(rank.kind())) return add_step(kernel, rate, step);
  add_step(kernel, rate / 2, step);
  kernel.thread_blocks.back().window_sharers = reducer_window_sharers(rank.ranks());
}

// One thread block copies the input to a buffer that the switch reads. After a barrier, one makes reducing
// loads and multicast stores of the rank's block. After another, one copies the results to the output. They
// have about the shares of a channel that NCCL gives them in warps (device/all_reduce.h).
void add_in_switch(Kernel& kernel, double rate, Rank rank, unsigned channel) {
  constexpr std::uint64_t kTerms = kScratch;
  constexpr std::uint64_t kResults = kScratch + kBufferStride;
  const bool is_single = has_root(rank.kind());
  const unsigned blocks = is_single ? 1 : rank.ranks();
  const auto extent_of = [=](unsigned block) {
    return is_single ? rank.whole(channel) : rank.block(block, channel);
  };
  const bool reduces = adds(rank.kind());
  const bool spreads = !reduces || rank.kind() == Kind::kAllReduce;
  const std::uint64_t terms_are_in = 2 * channel;
  const std::uint64_t results_are_in = terms_are_in + 1;
  if (reduces) {
    kernel.thread_blocks.push_back({rate / 2, blocks, [=](unsigned block) {
                                      const Extent extent = extent_of(block);
                                      Step step{.bytes = extent.bytes,
                                                .source = rank.input(extent),
                                                .target = kTerms + extent.offset,
                                                .in_switch = !is_single,
                                                .announced = terms_are_in};
                                      if (block + 1 == blocks)
                                        step.announces_to = is_single ? Peers{rank.gpu(rank.collective->root)}
                                                                      : rank.others();
                                      return step;
                                    }});
    kernel.thread_blocks.back().runs_ahead = true;
  }
  if (!is_single || rank.own == rank.collective->root) {
    const Extent extent = extent_of(rank.own);
    Step step{.bytes = extent.bytes, .in_switch = true, .awaited = terms_are_in, .announced = results_are_in};
    if (reduces) {
      step.awaits = rank.ranks();
      step.from = rank.others();
      step.remote_source = kTerms + extent.offset;
    } else {
      step.source = rank.input(extent);
    }
    if (spreads) {
      step.to = step.announces_to = rank.others();
      step.remote_target = kResults + extent.offset;
    } else {
      step.target = rank.output(extent);
    }
    add_reducer(kernel, rate, rank, step);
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
  const bool spreads = rank.kind() != Kind::kReduceScatter && !is_one_shot;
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

// A thread block with one message depends only on the other end of that.
ThreadBlock::Strand strand_of_exchange(Rank rank, const ThreadBlock& block, unsigned index, bool is_send) {
  if (block.steps != 1) return {index, rank.ranks()};
  const Step step = block.step_at(0);
  if (step.bytes == 0) return {};
  const GpuId sender = is_send ? rank.gpu(rank.own) : step.from.front();
  return {((sender + std::uint64_t{1}) << 32) + index, is_send && step.to.empty() ? 1U : 2U};
}

// In round r a rank sends to the one r places on.
Step message_step(Rank rank, bool is_send, unsigned round, unsigned channel) {
  const unsigned peer = (rank.own + (is_send ? round : rank.ranks() - round)) % rank.ranks();
  const Message message =
      is_send ? rank.collective->message(rank.own, peer) : rank.collective->message(peer, rank.own);
  const Extent part = Extent{0, message.input.bytes}.part(channel, rank.channels);
  Step step = on_channel(channel, round == 0 && !is_send ? Extent{} : part);
  if (is_send) step.source = kInput + message.input.offset + part.offset;
  if (!is_send || round == 0) step.target = kOutput + message.output_offset + part.offset;
  if (round != 0) (is_send ? step.to : step.from) = {rank.gpu(peer)};
  return step;
}

// The rounds are dealt over the channels, each of which has a sending and a receiving half.
void add_exchange(Kernel& kernel, const KernelConfig& config, Rank rank) {
  const bool is_shift = rank.kind() == Kind::kSendRecv;
  const unsigned parts = (is_shift ? 1 : rank.ranks()) * rank.channels;
  const unsigned thread_blocks =
      rank.collective->algorithm == Algorithm::kRing ? rank.channels : exchange_channels(config);
  kernel.fills_gaps = rank.collective->algorithm != Algorithm::kRing &&
                      (parts > thread_blocks || nccl_shares_channels(*rank.collective, config));
  if (kernel.protocol == Protocol::kSimple && !kernel.fills_gaps) kernel.drains_in_step = 64;
  kernel.rate_setting = message_rate_setting(std::min(thread_blocks, parts), config);
  for (const bool is_send : {true, false}) {
    const std::size_t first = kernel.thread_blocks.size();
    deal(kernel, message_rate(kernel.protocol, config), thread_blocks, parts, [=](unsigned index) {
      return message_step(rank, is_send, is_shift ? 1 : index / rank.channels, index % rank.channels);
    });
    for (unsigned index = 0; ThreadBlock & block : std::span(kernel.thread_blocks).subspan(first)) {
      block.strand = strand_of_exchange(rank, block, index++, is_send);
      // Loads from a peer wait in the registers of half the threads.
      if (!is_send && config.peer_reads && kernel.protocol == Protocol::kSimple) block.window_sharers = 2;
    }
  }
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
  const ProtocolSizes sizes(collective.protocol, config);
  // Within a domain, NCCL's tree is a chain.
  const Rank own{&collective, rank, collective.channels(config), config.tuning == Tuning::kFastest ? 2U : 1U};
  Kernel kernel{.name = collective.name,
                .launch = collective.launch(config),
                .protocol = collective.protocol,
                .type = collective.type,
                .group = collective.group,
                .space = collective.space,
                .chunk_bytes = sizes.chunk};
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
