#include "testbench/workload/pattern.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "models/base/check.h"

namespace flitwise {
namespace {

bool has_fixed_point(const std::vector<GpuId>& targets) {
  for (std::size_t src = 0; src < targets.size(); ++src) {
    if (targets[src] == src) return true;
  }
  return false;
}

// GPU (x, y) of a square sends to (y, x).
GpuId transposed(unsigned gpu, unsigned gpus) {
  const auto side = static_cast<unsigned>(std::lround(std::sqrt(gpus)));
  if (side * side != gpus)
    throw InputError("the pattern transpose needs a square number of GPUs, and there are " +
                     std::to_string(gpus));
  return static_cast<GpuId>((gpu % side * side) + (gpu / side));
}

// Just short of half way round each dimension, or round all GPUs (Dally and Towles, 2004).
GpuId tornado_target(unsigned gpu, const TopologyConfig& topology) {
  const bool by_dimension = topology.has_dimensions() && topology.memory_nodes == 0;
  unsigned target = gpu;
  for (unsigned stride = 1;
       const unsigned size : by_dimension ? topology.dimensions : std::vector{topology.gpus}) {
    const unsigned place = gpu / stride % size;
    target += (((place + ceil_div(size, 2U) - 1) % size) - place) * stride;
    stride *= size;
  }
  return static_cast<GpuId>(target);
}

}  // namespace

Pattern::Pattern(const PatternSpec& spec, const TopologyConfig& topology, Random random)
    : spec_(spec), memory_nodes_(topology.memory_nodes), targets_(topology.gpus) {
  const auto gpus = static_cast<unsigned>(topology.gpus);
  std::iota(targets_.begin(), targets_.end(), 0);
  const auto shift_by = [&](unsigned step) {
    std::rotate(targets_.begin(), targets_.begin() + step, targets_.end());
  };
  switch (spec.kind) {
    case PatternKind::kUniform:
    case PatternKind::kHotspot:
      targets_.assign(gpus, kDrawn);
      break;
    case PatternKind::kPermutation:
      while (has_fixed_point(targets_)) random.shuffle(targets_);
      break;
    case PatternKind::kShift:
      shift_by(spec.shift);
      break;
    case PatternKind::kBisection:
      shift_by(gpus / 2);
      break;
    case PatternKind::kIncast:
      targets_.assign(gpus, spec.dst);
      if (spec.dst < gpus) targets_[spec.dst] = kSilent;
      break;
    case PatternKind::kPair:
    case PatternKind::kPairBoth:
      targets_.assign(gpus, kSilent);
      targets_[spec.src] = spec.dst;
      if (spec.kind == PatternKind::kPairBoth) targets_[spec.dst] = spec.src;
      break;
    case PatternKind::kTranspose:
    case PatternKind::kTornado:
      for (unsigned src = 0; src < gpus; ++src) {
        const GpuId target =
            spec.kind == PatternKind::kTornado ? tornado_target(src, topology) : transposed(src, gpus);
        targets_[src] = target == src ? kSilent : target;
      }
      if (std::ranges::count(targets_, kSilent) == gpus)
        throw InputError("the pattern tornado needs a dimension of 3 GPUs or more");
      break;
    case PatternKind::kPool:
      if (memory_nodes_ == 0) throw InputError("the pattern pool needs topology.memory_nodes");
      targets_.assign(gpus, kDrawn);
      break;
  }
}

}  // namespace flitwise
