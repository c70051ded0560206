#include "testbench/workload/schedule_kernels.h"

#include "testbench/workload/collective.h"

namespace flitwise {
namespace {

// Of a message's flags, the one that goes to the sender.
constexpr std::uint64_t kReceiveStarted = 1;

// The data in a slot of MSCCL under LL and LL128: 512 threads x 8 lines x 8 B, and 640 x 120 x 8 B x 15/16.
constexpr std::uint64_t kMscclLlSlotBytes = 32768;
constexpr std::uint64_t kMscclLl128SlotBytes = 576000;

Step step_of(const StepAlgorithm& algorithm, const StepAlgorithm::ThreadBlock& block, unsigned index,
             std::span<const GpuId> gpus) {
  const StepAlgorithm::Move& move = block.moves[index];
  const auto address = [&](StepAlgorithm::Chunks chunks) {
    return (chunks.buffer * kBufferStride) + (chunks.first * algorithm.chunk_bytes);
  };
  Step step{.bytes = move.chunks * algorithm.chunk_bytes,
            .from_connection = block.channel,
            .to_connection = block.channel,
            .accumulates = move.accumulates,
            .weight = move.chunks};
  if (move.source) step.source = address(*move.source);
  if (move.target) step.target = address(*move.target);
  if (move.receives) step.from = {gpus[block.receives_from]};
  if (move.sends) step.to = {gpus[block.sends_to]};
  if (move.after) step.after = {move.after->first, move.after->second};
  return step;
}

}  // namespace

Kernel send_kernel(const MessagePlace& message, GpuId to, const KernelConfig& config) {
  Kernel kernel{.name = message.name, .shape = Kernel::Shape::kMessage, .has_like_strands = true};
  const unsigned channels = message_channels(message.bytes, 1, config);
  kernel.rate_setting = message_rate_setting(channels, config);
  for (unsigned channel = 0; channel < channels; ++channel) {
    const Extent part = Extent{message.offset, message.bytes}.part(channel, channels);
    const Step store{.bytes = part.bytes,
                     .source = kInput + part.offset,
                     .to = {to},
                     .remote_target = kOutput + part.offset};
    // The first channel goes on to wait for each of the others, and then for the receive.
    const unsigned steps = channel == 0 ? channels + (message.is_rendezvous ? 1 : 0) : 1;
    kernel.thread_blocks.push_back({message_rate(Protocol::kSimple, config),
                                    steps,
                                    [=](unsigned index) {
                                      if (index == channels)
                                        return Step{.awaits = 1, .awaited = kReceiveStarted};
                                      Step step = index == 0 ? store : Step{.after = {{index, 0}}};
                                      if (channel == 0 && index + 1 == channels) step.announces_to = {to};
                                      return step;
                                    },
                                    {channel, 1}});
  }
  return kernel;
}

Kernel receive_kernel(const MessagePlace& message, GpuId from, const KernelConfig& config) {
  Kernel kernel{.name = message.name,
                .thread_blocks = {{message_rate(Protocol::kSimple, config), 1,
                                   [](unsigned) { return Step{.awaits = 1}; }}}};
  if (message.is_rendezvous)
    kernel.thread_blocks.push_back({message_rate(Protocol::kSimple, config), 1, [from](unsigned) {
                                      return Step{.announces_to = {from}, .announced = kReceiveStarted};
                                    }});
  return kernel;
}

Kernel algorithm_kernel(const StepAlgorithm& algorithm, unsigned rank, std::span<const GpuId> gpus,
                        const KernelConfig& config) {
  const ProtocolSizes sizes(algorithm.protocol, config);
  const std::uint64_t slot = std::array{kMscclLlSlotBytes, kMscclLl128SlotBytes, sizes.slice}.at(
      static_cast<std::size_t>(algorithm.protocol));
  // What the longest step moves in a pass must fit a slot, or under Simple half of a connection's buffer.
  const std::uint64_t share =
      std::max<std::uint64_t>(1, (sizes.has_flags() ? slot : sizes.chunk) / algorithm.most_chunks);
  const std::uint64_t unit = share >= sizes.piece() ? sizes.piece() : 1;
  Kernel kernel{.launch = launch_of(algorithm.protocol, config),
                .protocol = algorithm.protocol,
                .chunk_bytes = share / unit * unit,
                .halves_steps = true,
                .slices_per_slot = ceil_div(slot, sizes.slice)};
  kernel.length = algorithm.chunk_bytes;
  for (const StepAlgorithm::ThreadBlock& block : algorithm.ranks[rank]) {
    kernel.thread_blocks.push_back(
        {channel_rate(algorithm.protocol, config),
         static_cast<unsigned>(block.moves.size()),
         [&algorithm, &block, gpus](unsigned index) { return step_of(algorithm, block, index, gpus); },
         {0, static_cast<unsigned>(gpus.size())}});
  }
  return kernel;
}

}  // namespace flitwise
