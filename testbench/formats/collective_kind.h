#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace flitwise {

enum class CollectiveKind : std::uint8_t {
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kBroadcast,
  kReduce,
  kAlltoall,
  kAlltoallv,
  kSendRecv,
  kGather,
  kScatter
};
// In the order of CollectiveKind.
inline constexpr std::array<std::string_view, 10> kCollectiveNames{
    "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce",
    "alltoall",   "alltoallv",  "sendrecv",       "gather",    "scatter"};

constexpr std::string_view name_of(CollectiveKind kind) {
  return kCollectiveNames.at(static_cast<std::size_t>(kind));
}
// It is made of messages between two ranks.
constexpr bool is_exchange(CollectiveKind kind) { return kind >= CollectiveKind::kAlltoall; }
constexpr bool adds(CollectiveKind kind) {
  return kind == CollectiveKind::kAllReduce || kind == CollectiveKind::kReduceScatter ||
         kind == CollectiveKind::kReduce;
}
constexpr bool has_root(CollectiveKind kind) {
  return kind == CollectiveKind::kBroadcast || kind == CollectiveKind::kReduce ||
         kind >= CollectiveKind::kGather;
}
// Its vector has an equal block for each rank.
constexpr bool has_blocks(CollectiveKind kind) {
  return kind == CollectiveKind::kAllGather || kind == CollectiveKind::kReduceScatter ||
         kind == CollectiveKind::kAlltoall || kind >= CollectiveKind::kGather;
}

// How a receiver learns that data has come: by flags inside each line, or by a flag after a fence.
enum class Protocol : std::uint8_t { kLl, kLl128, kSimple };
inline constexpr std::array<std::string_view, 3> kProtocolNames{"ll", "ll128", "simple"};

// A token of an MoE layer crosses the network once for each GPU that has one of its experts, or once for each
// such node.
enum class MoeMethod : std::uint8_t { kDirect, kByNode };
inline constexpr std::array<std::string_view, 2> kMoeMethodNames{"direct", "by_node"};

// An MoE dispatch or combine whose tokens choose their experts at random.
struct TokenCall {
  static constexpr std::uint64_t kMostTokens = 1 << 20;
  static constexpr std::uint64_t kMostChoices = 1 << 28;  // of all ranks
  static constexpr std::uint64_t kMostCandidates = std::uint64_t{1} << 34;

  std::string_view name() const { return dispatches ? "dispatch" : "combine"; }
  bool is_tractable(std::uint64_t ranks) const {
    return ranks * tokens * top_k <= kMostChoices && ranks * tokens * experts <= kMostCandidates;
  }
  auto operator<=>(const TokenCall&) const = default;

  bool dispatches = true;
  unsigned tokens = 0;  // of each rank
  unsigned top_k = 0;
  unsigned experts = 0;
  unsigned nodes_per_token = 0;  // at most; 0 for any
  MoeMethod method = MoeMethod::kDirect;
};

inline constexpr unsigned kMostConnections = 1024;  // between two GPUs

}  // namespace flitwise
