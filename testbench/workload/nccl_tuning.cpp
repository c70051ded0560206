#include "testbench/workload/nccl_tuning.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace flitwise {
namespace {

using Kind = CollectiveKind;
using ByProtocol = std::array<double, 3>;

constexpr std::uint64_t kKibi = 1024;
constexpr std::uint64_t kLongestPart = 16 * kKibi * kKibi;  // of a message
constexpr unsigned kMostHeads = 32;                         // ranks that reduce, in NVLS

// What the search for rings and heads may give each, in GB/s (graph/search.cc).
constexpr auto kOldSpeeds = std::to_array<double>({40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3});
constexpr auto kHopperSpeeds = std::to_array<double>({60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3});
constexpr auto kBlackwellSpeeds = std::to_array<double>({90, 80, 70, 60, 50, 40, 30, 24, 20, 19, 18});

// Rates are in GB/s.
struct Generation {
  double link_share;    // of a link's rate that NCCL counts on (graph/topo.h)
  double most_ll_rate;  // graph/tuning.cc
  std::span<const double> speeds;
  unsigned in_switch_channels;  // transport/nvls.cc
  // Of a head across nodes (graph/tuning.cc): the share of its speed that counts, and its most on two or
  // more.
  double in_switch_share;
  std::array<double, 2> most_head_rates;
};

const Generation& generation_of(const KernelConfig& config) {
  static constexpr std::array<Generation, 4> kGenerations{
      {{0.8, 39, kOldSpeeds, 16, 0.85, {18.5, 10}},
       {0.8, 87.7, kOldSpeeds, 16, 0.85, {23.6, 17.8}},
       {0.824, 141, kHopperSpeeds, 16, 0.85, {57.7, 45.5}},
       {0.8, 282, kBlackwellSpeeds, 24, 0.74, {96, 80}}}};
  return kGenerations.at(static_cast<std::size_t>(config.tuning) - 1);
}

double of(const ByProtocol& values, Protocol protocol) {
  return values.at(static_cast<std::size_t>(protocol));
}
double transfer_us(double bytes, double gbyte_per_s) { return bytes / gbyte_per_s / 1000; }

// Of the links by which the first rank reaches the others.
double link_rate(const Collective& collective, const Topology& topology) {
  const std::vector<GpuId>& gpus = collective.communicator->gpus();
  double all = 0;
  double useful = 0;
  for (const Topology::Peer& peer : topology.ports(gpus.front())) {
    if (topology.is_in_network(peer.chip)) continue;
    all += topology.gbyte_per_s(peer);
    if (!topology.is_gpu(peer.chip) || std::ranges::count(gpus, peer.chip) != 0)
      useful += topology.gbyte_per_s(peer);
  }
  return useful > 0 ? useful : all;
}

// The most that up to 32 rings of one speed carry.
double ring_rate(double rate, const Generation& generation) {
  constexpr double kMostRings = 32;
  constexpr double kSlack = 1e-9;
  double best = 0;
  for (const double speed : generation.speeds) {
    if (speed >= 20) best = std::max(best, speed * std::min(kMostRings, std::floor((rate / speed) + kSlack)));
  }
  return best > 0 ? best : rate;
}

// What a GPU sends to other nodes.
double network_rate(const Collective& collective, const Topology& topology) {
  constexpr double kCounted = 0.96;  // 48 GB/s of 400 Gb/s (graph/search.cc)
  return kCounted * topology.usable_gbyte_per_s(topology.ports(collective.communicator->gpu(0)).back());
}

double most_ll_rate(const Collective& collective, const Generation& generation) {
  const unsigned nodes = collective.communicator->nodes().count();
  return nodes == 1 ? generation.most_ll_rate : nodes == 2 ? 39 : 20.4;
}

constexpr ByProtocol kTreeNetworkUs{5, 8.5, 14};

// Of a ring's steps across nodes.
double ring_latency_us(const Collective& collective, double steps, double step_us) {
  const NodeRanks& nodes = collective.communicator->nodes();
  const bool is_all_reduce = collective.kind == Kind::kAllReduce;
  const bool is_simple = collective.protocol == Protocol::kSimple;
  const double across = has_root(collective.kind) ? 1 : (nodes.count() - 1.0) * (is_all_reduce ? 2 : 1);
  const double network_us =
      of(nodes.fewest() == 1 ? kTreeNetworkUs : ByProtocol{2.7, 4, 14}, collective.protocol);
  return ((std::max(0.0, steps - across) * std::max(step_us, is_simple ? 3.0 : 1.0)) +
          (across * network_us)) *
         (is_simple && is_all_reduce ? 1.4 : 1);
}

double ring_us(const Collective& collective, const Generation& generation, double rate, bool has_switches) {
  const double step_us = of({0.6, 1.9, 3.4}, collective.protocol);
  const double ranks = collective.ranks();
  const double steps =
      has_root(collective.kind) ? ranks : (ranks - 1) * (collective.kind == Kind::kAllReduce ? 2 : 1);
  const double bus =
      of({std::min(most_ll_rate(collective, generation), rate / 2), 0.92 * rate, rate}, collective.protocol);
  const double waits = has_root(collective.kind) && has_switches ? 1 : steps;
  return of(kRingBaseUs, collective.protocol) +
         (collective.spans_nodes() ? ring_latency_us(collective, waits, step_us) : waits * step_us) +
         transfer_us(static_cast<double>(collective.bytes) * steps / ranks, bus);
}

// Within a domain, NCCL's tree is a chain.
double tree_us(const Collective& collective, const Generation& generation, double rate) {
  constexpr ByProtocol kBaseUs{6.8, 14, 8.4};
  constexpr ByProtocol kStepUs{0.6, 1.25, 4};
  // Tenths of its rate that a tree reaches, for each power of two from 64 B on; then all of it.
  static constexpr std::array<std::array<std::uint8_t, 23>, 3> kTenths{
      {{10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
       {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
       {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9}}};
  const auto& tenths = kTenths.at(static_cast<std::size_t>(collective.protocol));
  const auto place = static_cast<std::size_t>(std::bit_width(collective.bytes >> 7));
  const double reached = place < tenths.size() ? tenths.at(place) / 10.0 : 1;
  const double most = 0.92 * rate;
  const unsigned nodes = collective.communicator->nodes().count();
  const double bus = of({std::min(most_ll_rate(collective, generation), most / 3.8),
                         most * (nodes == 1 ? 7.0 / 9 : 120.0 / 128), most},
                        collective.protocol);
  return of(kBaseUs, collective.protocol) +
         (2 * ((1.0 * collective.ranks() / nodes) - 1) * of(kStepUs, collective.protocol)) +
         (2 * std::floor(std::log2(nodes)) * of(kTreeNetworkUs, collective.protocol)) +
         transfer_us(2 * static_cast<double>(collective.bytes), bus * reached);
}

// Each head takes its speed from every rank's links, and twice from its own.
std::optional<double> in_switch_us(const Collective& collective, const Generation& generation, double rate,
                                   double across) {
  constexpr double kBaseUs = 25;
  constexpr double kNetworkUs = 20.9;
  const NodeRanks& nodes = collective.communicator->nodes();
  const bool is_all_reduce = collective.kind == Kind::kAllReduce;
  if (collective.protocol != Protocol::kSimple || has_root(collective.kind) ||
      (!is_all_reduce && collective.ranks() > kMostHeads))
    return std::nullopt;
  const double heads = std::min(nodes.fewest(), kMostHeads);
  const auto speed = std::ranges::find_if(generation.speeds,
                                          [&](double each) { return each * (heads + 1) <= rate * 1.000001; });
  if (speed == generation.speeds.end()) return std::nullopt;
  if (nodes.count() > 1) {
    const bool is_pair = nodes.count() == 2;
    const double of_head =
        std::min({2 * *speed * generation.in_switch_share * (heads - 1) / heads, across * (is_pair ? 2 : 1),
                  generation.most_head_rates.at(is_pair ? 0 : 1)});
    return kBaseUs + (2 * std::floor(std::log2(nodes.count())) * kNetworkUs) +
           transfer_us(static_cast<double>(collective.bytes) * collective.bus_factor(), heads * of_head);
  }
  const double share = is_all_reduce ? 5.0 / 6 : std::min(0.9, (heads - 1) / heads);
  return kBaseUs + transfer_us(static_cast<double>(collective.bytes), heads * *speed * share);
}

// Kernels on symmetric memory (symmetric.cc). Of two that move as much, the one with multicast wins.
std::optional<double> symmetric_us(const Collective& collective, const KernelConfig& config) {
  constexpr double kLlCost = 9;  // of a byte
  const bool is_ll = collective.protocol == Protocol::kLl;
  const bool in_switch = collective.algorithm == Algorithm::kInSwitch;
  const bool is_all_reduce = collective.kind == Kind::kAllReduce;
  if (collective.protocol == Protocol::kLl128 ||
      collective.algorithm == (is_ll ? Algorithm::kTwoShot : Algorithm::kOneShot))
    return std::nullopt;
  const double ranks = collective.ranks();
  const bool is_new = config.tuning == Tuning::kBlackwell;
  double base_us = is_ll ? 4.5 : 7.8;
  if (is_new && is_ll) base_us = collective.kind == Kind::kAllGather ? 8.5 : 11;
  if (is_new && !is_ll) base_us = is_all_reduce ? 19.5 : 13;
  double rate = is_new ? 644 : 344;
  double share = (is_all_reduce ? 2 : 1) * (ranks - 1) / ranks;
  if (is_ll) {
    share = kLlCost * (is_all_reduce ? ranks : 1);
  } else if (in_switch && is_all_reduce) {
    rate = is_new ? 1074 : 515;
    share = 1 + (1 / ranks);
  }
  return base_us + transfer_us(share * static_cast<double>(collective.bytes), rate);
}

// Across nodes, the search finds a ring for each NIC, and each is doubled (graph/connect.cc).
unsigned usable_channels(const Collective& collective, const KernelConfig& config) {
  const auto all = static_cast<unsigned>(config.channels);
  return collective.spans_nodes() ? std::min(all, std::max(4U, 2 * collective.communicator->nodes().fewest()))
                                  : all;
}

// Across nodes, fewer the more peers there are (graph/paths.cc).
unsigned peer_channels(const Collective& collective, const KernelConfig& config) {
  constexpr unsigned kPeersOfAChannel = 8;
  const unsigned all = exchange_channels(collective, config);
  unsigned own = collective.spans_nodes() ? 4 : all;
  while (collective.spans_nodes() && own > 1 && own * ceil_div(collective.ranks(), kPeersOfAChannel) > all)
    own /= 2;
  return std::min<unsigned>(config.channels_per_peer.value_or(own), all);
}

// Up to an even share of all channels, and more if a part would be very long and others are idle
// (enqueue.cc).
unsigned message_channels_under(Protocol protocol, const Collective& collective, const KernelConfig& config) {
  const bool has_short_parts = protocol == Protocol::kLl && config.nccl_release == NcclRelease::k227;
  const std::uint64_t least_part = std::max(1, config.p2p_channel_bytes / (has_short_parts ? 8 : 1));
  const std::uint64_t bytes = collective.longest_step();
  const unsigned share =
      config.channels_per_peer || collective.spans_nodes()
          ? peer_channels(collective, config)
          : std::max(1U, std::bit_floor(exchange_channels(collective, config) / collective.ranks()));
  auto channels = static_cast<unsigned>(std::clamp<std::uint64_t>(ceil_div(bytes, least_part), 1, share));
  while (collective.kind == Kind::kSendRecv && bytes > channels * kLongestPart &&
         2 * channels <= peer_channels(collective, config))
    channels *= 2;
  return channels;
}

Protocol message_protocol(const Collective& collective, const KernelConfig& config) {
  constexpr std::uint64_t kMostLlBytes = 16 * kKibi;
  const unsigned channels = config.nccl_release == NcclRelease::k227
                                ? peer_channels(collective, config)
                                : message_channels_under(Protocol::kSimple, collective, config);
  return collective.longest_step() <= channels * kMostLlBytes ? Protocol::kLl : Protocol::kSimple;
}

}  // namespace

std::optional<double> nccl_estimate(const Collective& collective, const KernelConfig& config,
                                    const Topology& topology) {
  if (config.tuning == Tuning::kFastest) return std::nullopt;
  const Algorithm algorithm = collective.algorithm;
  if (is_exchange(collective.kind))
    return collective.protocol == message_protocol(collective, config) ? std::optional(0.0) : std::nullopt;
  if (!has_root(collective.kind) && (is_direct(algorithm) || (algorithm == Algorithm::kInSwitch &&
                                                              config.symmetric && !collective.spans_nodes())))
    return collective.spans_nodes() ? std::nullopt : symmetric_us(collective, config);
  const Generation& generation = generation_of(config);
  const double rate = generation.link_share * link_rate(collective, topology);
  const double across = network_rate(collective, topology);
  double of_rings = ring_rate(rate, generation);
  if (collective.spans_nodes())
    of_rings = std::min(of_rings, across * collective.communicator->nodes().fewest());
  if (algorithm == Algorithm::kRing) {
    const bool has_switches = !topology.is_gpu(topology.ports(0).front().chip);
    return ring_us(collective, generation, of_rings, has_switches);
  }
  if (algorithm == Algorithm::kInSwitch) return in_switch_us(collective, generation, rate, across);
  if (algorithm == Algorithm::kTree && collective.kind == Kind::kAllReduce)
    return tree_us(collective, generation, of_rings);
  return std::nullopt;
}

// A ring or a tree drops channels until each thread has enough to do (enqueue.cc).
std::optional<unsigned> nccl_channels(const Collective& collective, const KernelConfig& config) {
  constexpr ByProtocol kLeastBytes{512 * 8, 640 * 8, 512 * 64};
  const Algorithm algorithm = collective.algorithm;
  if (config.tuning == Tuning::kFastest) return std::nullopt;
  if (is_exchange(collective.kind)) {
    return is_direct(algorithm)
               ? std::optional(message_channels_under(collective.protocol, collective, config))
               : std::nullopt;
  }
  if (is_direct(algorithm)) return std::nullopt;
  std::uint64_t most = usable_channels(collective, config);
  double least_bytes = of(kLeastBytes, collective.protocol);
  if (algorithm == Algorithm::kInSwitch) {
    if (collective.protocol != Protocol::kSimple) return std::nullopt;
    most = std::min<std::uint64_t>(most, generation_of(config).in_switch_channels);
  } else if (algorithm == Algorithm::kRing && collective.protocol == Protocol::kLl) {
    least_bytes *= collective.ranks();
  }
  return std::clamp<std::uint64_t>(collective.bytes / static_cast<std::uint64_t>(least_bytes), 1, most);
}

bool nccl_shares_channels(const Collective& collective, const KernelConfig& config) {
  return config.tuning != Tuning::kFastest && collective.kind != Kind::kSendRecv &&
         collective.longest_step() > collective.channels(config) * kLongestPart;
}

unsigned exchange_channels(const Collective& collective, const KernelConfig& config) {
  return config.tuning == Tuning::kFastest ? config.channels
                                           : std::bit_ceil(usable_channels(collective, config));
}

std::uint64_t most_message_slice(const Collective& collective, const KernelConfig& config) {
  return config.tuning != Tuning::kFastest && collective.spans_nodes() ? 128 * kKibi : UINT64_MAX;
}

// Chunks shrink until there are enough passes to fill the pipeline (enqueue.cc), and are shorter across four
// nodes or more (transport/nvls.cc).
std::uint64_t in_switch_chunk(const Collective& collective, unsigned channels) {
  const unsigned blocks = has_root(collective.kind) ? 1 : collective.communicator->nodes().fewest();
  const unsigned heads = std::min(blocks, kMostHeads);
  std::uint64_t chunk = 128 * kKibi;
  for (const std::uint64_t passes : {64, 8, 2}) {
    if (collective.bytes < passes * channels * heads * chunk) chunk /= 2;
  }
  if (collective.communicator->nodes().count() >= 4) chunk = std::min(chunk, 64 * kKibi);
  return ceil_div(chunk * heads / blocks, ProtocolSizes::kPieceBytes) * ProtocolSizes::kPieceBytes;
}

}  // namespace flitwise
