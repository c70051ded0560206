#include "testbench/workload/collective.h"

#include <algorithm>

#include "testbench/workload/nccl_tuning.h"

namespace flitwise {
unsigned message_channels(std::uint64_t bytes, unsigned peers, const KernelConfig& config) {
  const int most =
      std::min(config.channels, config.channels_per_peer.value_or(ceil_div<int>(config.channels, peers)));
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(ceil_div<std::uint64_t>(bytes, config.p2p_channel_bytes), 1, most));
}

std::string_view message_rate_setting(unsigned channels, const KernelConfig& config) {
  if (channels >= static_cast<unsigned>(config.channels)) return "collective.channels";
  if (config.channels_per_peer) return "collective.channels_per_peer";
  return config.p2p_gbyte_per_s ? "collective.p2p_gbyte_per_s" : "collective.channel_gbyte_per_s";
}

// Long parts start on a packet's line.
Extent Extent::part(std::uint64_t index, std::uint64_t parts) const {
  const std::uint64_t unit = bytes / parts >= 4096 ? 256 : 16;
  const std::uint64_t share = ceil_div(bytes, unit * parts) * unit;
  const std::uint64_t start = std::min(bytes, index * share);
  return {offset + start, std::min(share, bytes - start)};
}

Extent Collective::block(unsigned rank) const {
  return has_blocks(kind) ? Extent{rank * (bytes / ranks()), bytes / ranks()}
                          : Extent{0, bytes}.part(rank, ranks());
}

Message Collective::message(unsigned from, unsigned to) const {
  switch (kind) {
    case CollectiveKind::kAlltoallv:
      // Each peer has a place as long as the longest row or column.
      return {{to * bytes, (*pair_bytes)[from][to]}, from * bytes};
    case CollectiveKind::kSendRecv:
      return {{0, to == (from + 1) % ranks() ? bytes : 0}};
    case CollectiveKind::kGather:
      return {{0, to == root ? block(from).bytes : 0}, block(from).offset};
    case CollectiveKind::kScatter:
      return {from == root ? block(to) : Extent{}};
    default:
      return {block(to), block(from).offset};
  }
}

std::uint64_t Collective::longest_step() const {
  if (kind == CollectiveKind::kAlltoallv) {
    std::uint64_t longest = 0;
    for (const auto& row : *pair_bytes) longest = std::max(longest, std::ranges::max(row));
    return longest;
  }
  if (algorithm == Algorithm::kInSwitch && spans_nodes())
    return Extent{0, bytes}.part(0, communicator->nodes().fewest()).bytes;
  const bool has_flags = protocol != Protocol::kSimple;
  const bool is_whole = algorithm == Algorithm::kTree || algorithm == Algorithm::kOneShot ||
                        (algorithm == Algorithm::kInSwitch && has_flags);
  return has_blocks(kind) || (kind == CollectiveKind::kAllReduce && !is_whole) ? block(0).bytes : bytes;
}

bool Collective::is_symmetric(const KernelConfig& config) const {
  if (protocol != Protocol::kSimple || is_exchange(kind) || has_root(kind)) return false;
  return algorithm == Algorithm::kInSwitch ? config.symmetric && !spans_nodes() : is_direct(algorithm);
}

unsigned Collective::channels(const KernelConfig& config) const {
  if (const std::optional<unsigned> tuned = nccl_channels(*this, config)) return *tuned;
  // A channel beyond the first is used only if it gets this much of a step.
  constexpr std::uint64_t kLeastPerChannel = 4096;
  if (!is_exchange(kind))
    return static_cast<unsigned>(
        std::clamp<std::uint64_t>(longest_step() / kLeastPerChannel, 1, config.channels));
  const bool one_at_a_time = algorithm == Algorithm::kRing || kind == CollectiveKind::kSendRecv;
  return message_channels(longest_step(), one_at_a_time ? 1 : ranks(), config);
}

Time Collective::launch(const KernelConfig& config) const {
  if (is_exchange(kind)) {
    const unsigned more_peers = kind == CollectiveKind::kSendRecv ? 0 : std::max(ranks(), 2U) - 2;
    return launch_time(config.p2p_launch_ns.value_or(config.launch_ns) + (more_peers * config.peer_ns),
                       config);
  }
  if (is_symmetric(config)) return launch_time(config.launch_ns, config);
  if (algorithm == Algorithm::kInSwitch && protocol == Protocol::kSimple && config.in_switch_launch_ns)
    return launch_time(config.in_switch_launch_ns, config);
  return launch_of(protocol, config);
}

Time Collective::host_time(const KernelConfig& config) const {
  return config.launch == Launch::kGraph
             ? 0
             : from_ns(config.host_ns + (channels(config) * config.host_channel_ns));
}

double Collective::bus_factor() const {
  const double remote = (ranks() - 1.0) / ranks();
  if (kind == CollectiveKind::kAllReduce) return 2 * remote;
  return has_blocks(kind) || kind == CollectiveKind::kAlltoallv ? remote : 1;
}

std::uint64_t Collective::payload_bytes() const {
  if (!is_exchange(kind)) {
    const bool is_one_shot = kind == CollectiveKind::kAllReduce &&
                             (algorithm == Algorithm::kOneShot ||
                              (algorithm == Algorithm::kInSwitch && protocol != Protocol::kSimple));
    return bytes * (ranks() - 1) * (is_one_shot ? ranks() : kind == CollectiveKind::kAllReduce ? 2 : 1);
  }
  std::uint64_t sum = 0;
  for (unsigned from = 0; from < ranks(); ++from) {
    for (unsigned to = 0; to < ranks(); ++to) sum += from == to ? 0 : message(from, to).input.bytes;
  }
  return sum;
}

}  // namespace flitwise
