#include "models/switch/core_sizes.h"

#include <algorithm>
#include <cmath>

#include "models/base/time.h"

namespace flitwise {
namespace {

constexpr unsigned kPoolPacketsPerPort = 32;
constexpr unsigned kLeastOutputFlits = 16;

// A packet holds its credits for a transfer and two wire delays. The rest absorbs contention.
unsigned tile_buffer_packets(const SwitchConfig& config) { return 4 + (2 * config.wire_cycles); }

}  // namespace

CoreSizes::CoreSizes(const SwitchConfig& config, unsigned radix, unsigned longest_flits)
    : tile_ports(config.tile_ports.value_or(static_cast<int>(std::ceil(std::sqrt(radix))))),
      tiles(ceil_div(radix, tile_ports)),
      row_flits(config.row_flits.value_or(tile_buffer_packets(config) * longest_flits)),
      column_flits(config.column_flits.value_or(tile_buffer_packets(config) * longest_flits)),
      pool_flits(config.pool_flits.value_or(kPoolPacketsPerPort * radix * longest_flits)),
      reserve_flits(config.reserve_flits.value_or((2 + config.wire_cycles) * longest_flits)) {}

unsigned core_transfers(const SwitchConfig& config) {
  if (config.has_allocator()) return 1;
  return config.architecture == Architecture::kTiled ? 3 : 2;
}

double idle_delay_ns(const SwitchConfig& config) {
  return config.pipeline_ns + ((core_transfers(config) - 1) * config.wire_cycles / config.clock_ghz);
}

// A link takes a fixed frame's worth at once.
unsigned output_queue_flits(const SwitchConfig& config, std::span<const LinkProfile* const> links) {
  unsigned frame_flits = 0;
  for (const LinkProfile* link : links) frame_flits = std::max(frame_flits, link->frame_flits);
  const unsigned longest = links.front()->longest_flits;
  const unsigned needed = frame_flits == 0 ? 1 : frame_flits + longest;
  return config.output_flits.value_or(std::max(kLeastOutputFlits, needed));
}

std::uint64_t core_sram_flits(const SwitchConfig& config, std::span<const LinkProfile* const> links,
                              unsigned vcs) {
  const auto radix = static_cast<unsigned>(links.size());
  const unsigned longest_flits = links.front()->longest_flits;
  const CoreSizes sizes(config, radix, longest_flits);
  const std::uint64_t channels = std::uint64_t{radix} * vcs;
  // An output queue that is one flit below its limit still takes a packet.
  const std::uint64_t outputs = channels * (output_queue_flits(config, links) - 1 + longest_flits);
  if (config.has_allocator()) return outputs;
  if (config.architecture == Architecture::kTiled) {
    return outputs + (channels * sizes.tiles * (sizes.row_flits + sizes.column_flits));
  }
  return outputs + (channels * sizes.reserve_flits) + sizes.pool_flits;
}

}  // namespace flitwise
