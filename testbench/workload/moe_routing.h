#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace flitwise {

enum class RoutingKind : std::uint8_t { kBalanced, kUniform, kZipf, kBursty, kMeasured };
// Those that an option can name, in the order of RoutingKind.
inline constexpr std::array<std::string_view, 4> kRoutingNames{"balanced", "uniform", "zipf", "bursty"};

struct MoeRouting {
  RoutingKind kind = RoutingKind::kBalanced;
  unsigned ranks = 0;
  unsigned tokens = 0;  // of each rank
  unsigned experts = 0;
  unsigned top_k = 0;
  double zipf_exponent = 1;
  unsigned burst_tokens = 32;                  // in a row, that choose the same experts
  std::vector<double> measured{};              // selections, by expert
  std::vector<std::vector<unsigned>> nodes{};  // their ranks, if a token may go to only so many of them:
  unsigned nodes_per_token = 0;
};

// Chooses each token's experts. They lie on the ranks in consecutive blocks.
class MoeRouter {
 public:
  // Throws an InputError if fewer than top_k experts can be chosen.
  MoeRouter(MoeRouting routing, std::uint64_t seed);

  const MoeRouting& routing() const { return routing_; }
  // The ranks that hold a token's experts, each once.
  std::vector<unsigned> ranks_of(unsigned rank, unsigned token) const;

 private:
  std::vector<unsigned> experts_of(unsigned rank, unsigned token) const;
  std::vector<unsigned> balanced_ranks(unsigned rank, unsigned token) const;
  unsigned holder_of(unsigned expert) const {
    return static_cast<unsigned>(std::uint64_t{expert} * routing_.ranks / routing_.experts);
  }

  MoeRouting routing_;
  std::uint64_t seed_;
  std::vector<double> chances_;       // by expert, that a token chooses it; they add up to top_k
  std::vector<double> node_chances_;  // likewise
  std::vector<std::vector<unsigned>> experts_of_node_;  // that can be chosen
};

}  // namespace flitwise
