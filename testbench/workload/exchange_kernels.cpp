// The kernels that are made of messages between two ranks.
#include "testbench/workload/kernel_parts.h"
#include "testbench/workload/nccl_tuning.h"

namespace flitwise {
namespace {

// A thread block with one message depends only on the other end of that.
ThreadBlock::Strand strand_of_exchange(Rank rank, const ThreadBlock& block, unsigned index, bool is_send) {
  if (block.steps != 1) return {index, rank.ranks()};
  const Step step = block.step_at(0);
  if (step.bytes == 0) return {};
  const GpuId sender = is_send ? rank.gpu(rank.own) : step.from.front();
  return {((sender + std::uint64_t{1}) << 32) + index, is_send && step.to.empty() ? 1U : 2U};
}

// In round r a rank sends to the one r places on. Among like nodes it goes round one node after another, so
// that all NICs have the same work in a round.
unsigned peer_in(Rank rank, bool is_send, unsigned round) {
  const auto turn = [&](unsigned own, unsigned by, unsigned size) {
    return (own + (is_send ? by : size - by)) % size;
  };
  const NodeRanks& nodes = rank.nodes();
  if (rank.kind() == CollectiveKind::kSendRecv || !nodes.are_alike())
    return turn(rank.own, round, rank.ranks());
  const unsigned size = rank.ranks() / nodes.count();
  return nodes[turn(nodes.node_of(rank.own), round / size, nodes.count())]
              [turn(nodes.place_of(rank.own), round % size, size)];
}

Step message_step(Rank rank, bool is_send, unsigned round, unsigned channel) {
  const unsigned peer = peer_in(rank, is_send, round);
  const Message message =
      is_send ? rank.collective->message(rank.own, peer) : rank.collective->message(peer, rank.own);
  const Extent part = Extent{0, message.input.bytes}.part(channel, rank.channels);
  Step step = on_channel(channel, round == 0 && !is_send ? Extent{} : part);
  if (is_send) step.source = kInput + message.input.offset + part.offset;
  if (!is_send || round == 0) step.target = kOutput + message.output_offset + part.offset;
  if (round != 0) (is_send ? step.to : step.from) = {rank.gpu(peer)};
  return step;
}

}  // namespace

// The rounds are dealt over the channels, each of which has a sending and a receiving half.
void add_exchange(Kernel& kernel, const KernelConfig& config, Rank rank) {
  const bool is_shift = rank.kind() == CollectiveKind::kSendRecv;
  const unsigned parts = (is_shift ? 1 : rank.ranks()) * rank.channels;
  const unsigned thread_blocks = rank.collective->algorithm == Algorithm::kRing
                                     ? rank.channels
                                     : exchange_channels(*rank.collective, config);
  kernel.fills_gaps = rank.collective->algorithm != Algorithm::kRing &&
                      (parts > thread_blocks || nccl_shares_channels(*rank.collective, config));
  if (kernel.protocol == Protocol::kSimple && !kernel.fills_gaps) kernel.drains_in_step = 64;
  if (rank.kind() == CollectiveKind::kAlltoall && kernel.protocol == Protocol::kSimple &&
      rank.nodes().load_nics_evenly())
    kernel.network_share = 1.0 * (rank.ranks() - rank.nodes().fewest()) / (rank.ranks() - 1);
  kernel.rate_setting = message_rate_setting(std::min(thread_blocks, parts), config);
  for (const bool is_send : {true, false}) {
    const std::size_t first = kernel.thread_blocks.size();
    deal(kernel, message_rate(kernel.protocol, config), thread_blocks, parts, [=](unsigned index) {
      return message_step(rank, is_send, is_shift ? 1 : index / rank.channels, index % rank.channels);
    });
    for (unsigned index = 0; ThreadBlock & block : std::span(kernel.thread_blocks).subspan(first)) {
      block.strand = kernel.network_share > 0 ? ThreadBlock::Strand{0, rank.ranks()}
                                              : strand_of_exchange(rank, block, index++, is_send);
      // Loads from a peer wait in the registers of half the threads.
      if (!is_send && config.peer_reads && kernel.protocol == Protocol::kSimple) block.window_sharers = 2;
    }
  }
}

}  // namespace flitwise
