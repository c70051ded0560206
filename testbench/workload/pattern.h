#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/base/ids.h"
#include "models/base/random.h"
#include "models/fabric/topology_config.h"

namespace flitwise {

enum class PatternKind : std::uint8_t {
  kUniform,
  kPermutation,
  kShift,
  kBisection,
  kIncast,
  kHotspot,
  kPair,
  kPairBoth,
  kTranspose,
  kTornado,
  kPool
};

// In the order of PatternKind.
inline constexpr std::array<std::string_view, 11> kPatternNames{
    "uniform", "permutation", "shift",     "bisection", "incast", "hotspot",
    "pair",    "pair_both",   "transpose", "tornado",   "pool"};

struct PatternSpec {
  PatternKind kind = PatternKind::kUniform;
  GpuId src = 0;              // pair, pair_both
  GpuId dst = 0;              // those, incast and hotspot
  unsigned shift = 1;         // shift
  double hot_share = 0.1;     // hotspot: of each other GPU's operations; the rest are uniform
  bool include_self = false;  // uniform
};

// Who sends to whom.
class Pattern {
 public:
  // Throws an InputError if the system has no such pattern.
  Pattern(const PatternSpec& spec, const TopologyConfig& topology, Random random);

  bool sends(GpuId src) const { return src < targets_.size() && targets_[src] != kSilent; }
  GpuId target(GpuId src, Random& random) const {
    if (targets_[src] != kDrawn) return targets_[src];
    if (spec_.kind == PatternKind::kPool)
      return static_cast<GpuId>(targets_.size() + random.below(memory_nodes_));
    if (spec_.include_self) return static_cast<GpuId>(random.below(targets_.size()));
    if (spec_.kind == PatternKind::kHotspot && src != spec_.dst && random.chance(spec_.hot_share))
      return spec_.dst;
    const auto other = static_cast<GpuId>(random.below(targets_.size() - 1));
    return other < src ? other : other + 1;
  }

 private:
  static constexpr GpuId kSilent = UINT16_MAX;
  static constexpr GpuId kDrawn = UINT16_MAX - 1;

  PatternSpec spec_;
  unsigned memory_nodes_;
  std::vector<GpuId> targets_;  // by source
};

}  // namespace flitwise
