#pragma once

#include <flitwise/types.h>
#include <cstdint>
#include <vector>

namespace flitwise {

using ChipId = std::uint32_t;  // GPUs first, then switches

// The members of each multicast and reduction group.
using GroupId = std::uint16_t;
using Groups = std::vector<std::vector<GpuId>>;

inline constexpr int kMaxVcs = 16;
inline constexpr unsigned kMaxClasses = kMaxVcs / 2;
inline constexpr int kMaxGpus = 16384;
inline constexpr std::size_t kMaxGroups = 16384;
inline constexpr int kMaxRadix = 1024;

}  // namespace flitwise
