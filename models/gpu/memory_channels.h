#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/random.h"
#include "models/protocol/packet.h"

namespace flitwise {

// The bandwidth of a GPU's memory: channels that each serve their accesses in order. Lines are hashed onto
// them.
class MemoryChannels {
 public:
  explicit MemoryChannels(const GpuConfig& config)
      : rate_(config.memory_gbyte_per_s / config.memory_channels),
        line_shift_(std::countr_zero(static_cast<unsigned>(config.line_bytes()))),
        backlog_(std::min(kQueuedLines, 2 * config.memory_channels) * rate_.time_for(config.line_bytes())),
        free_at_(config.memory_channels),
        busy_(config.memory_channels) {}

  // Of each channel, up to `now`.
  std::vector<Time> busy_times(Time now) const {
    std::vector<Time> times = busy_;
    for (std::size_t i = 0; i < times.size(); ++i)
      times[i] -= std::clamp<Time>(free_at_[i] - now, 0, times[i]);
    return times;
  }

  // From when on the access would find a short queue at its channel, or the channels have one on average.
  Time short_queue_from(const Packet& packet) const {
    const auto mean =
        static_cast<Time>(std::accumulate(free_at_.begin(), free_at_.end(), Wide{0}) / free_at_.size());
    return std::min(free_at_[channel_of(packet)], mean) - backlog_;
  }

  // Returns when the access has its turn. A block has its lines on neighbouring channels.
  Time occupy(Time arrival, const Packet& packet) {
    if (free_at_.size() == 1) return occupy(0, arrival, packet.bytes);
    const std::size_t first = channel_of(packet);
    if (!packet.flags.is_block) return occupy(first, arrival, packet.bytes);
    const std::size_t count = std::clamp<std::size_t>(packet.bytes >> line_shift_, 1, free_at_.size());
    const auto share = static_cast<std::uint32_t>(ceil_div<std::size_t>(packet.bytes, count));
    Time last = arrival;
    for (std::size_t i = first; i < first + count; ++i) {
      last = std::max(last, occupy(i < free_at_.size() ? i : i - free_at_.size(), arrival, share));
    }
    return last;
  }

 private:
  // At a channel, on average: with so many, chance seldom leaves one idle.
  static constexpr int kQueuedLines = 32;

  std::size_t channel_of(const Packet& packet) const {
    return scale(mix(packet.address >> line_shift_), free_at_.size());
  }
  Time occupy(std::size_t channel, Time arrival, std::uint32_t bytes) {
    const Time turn = std::max(arrival, free_at_[channel]);
    free_at_[channel] = turn + rate_.time_for(bytes);
    busy_[channel] += free_at_[channel] - turn;
    return turn;
  }

  ByteRate rate_;
  int line_shift_;
  Time backlog_;
  std::vector<Time> free_at_;
  std::vector<Time> busy_;
};

}  // namespace flitwise
