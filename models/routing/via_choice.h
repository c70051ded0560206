#pragma once

#include <cstdint>
#include <vector>

#include "models/base/ids.h"
#include "models/base/random.h"

namespace flitwise {

enum class NonMinimal : std::uint8_t { kNone, kValiant, kUgal };

// Draws the GPU by way of which a route that is not minimal leads (Valiant, 1982). Such routes stay in a
// node.
struct ViaChoice {
  // Returns `dst` if the route is to be minimal.
  GpuId draw(GpuId src, GpuId dst, Random& random) const {
    GpuId via = dst;
    for (unsigned left = draws; left != 0 && via == dst; --left) via = draw_once(src, dst, random);
    return via;
  }
  GpuId draw_once(GpuId src, GpuId dst, Random& random) const {
    if (src / node_gpus != dst / node_gpus || src / group_gpus == dst / group_gpus) return dst;
    auto via = static_cast<unsigned>((src / node_gpus * node_gpus) + random.below(node_gpus));
    for (unsigned stride = 1; const unsigned size : dimensions) {
      const auto place = [&](unsigned gpu) { return gpu / stride % size; };
      if (place(src) == place(dst)) via += (place(src) - place(via)) * stride;
      stride *= size;
    }
    return via / group_gpus == src / group_gpus ? dst : static_cast<GpuId>(via);
  }

  unsigned draws = 1;  // until one is not minimal
  unsigned node_gpus = 1;
  unsigned group_gpus = 1;  // of a dragonfly, within whose groups routes are minimal
  // Of a mesh of full meshes. A route keeps to the dimensions in which its ends differ.
  std::vector<unsigned> dimensions{};
};

}  // namespace flitwise
