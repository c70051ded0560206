#pragma once

#include <cstdint>
#include <span>

#include <flitwise/settings.h>
#include "models/link/link_profile.h"

namespace flitwise {

// The sizes inside one switch, with every `auto` resolved.
struct CoreSizes {
  CoreSizes(const SwitchConfig& config, unsigned radix, unsigned longest_flits);

  unsigned tile_ports;
  unsigned tiles;  // along each side of the grid; the last row and column may have fewer ports
  unsigned row_flits;
  unsigned column_flits;
  unsigned pool_flits;
  unsigned reserve_flits;
};

// The moves from one buffer to the next that take a packet through the core.
unsigned core_transfers(const SwitchConfig& config);
// Through an idle switch.
double idle_delay_ns(const SwitchConfig& config);

// The fill of an output's link queue from which the core grants it nothing.
unsigned output_queue_flits(const SwitchConfig& config, std::span<const LinkProfile* const> links);

// The buffers of the core and the output queues, without the links' receive and replay buffers.
std::uint64_t core_sram_flits(const SwitchConfig& config, std::span<const LinkProfile* const> links,
                              unsigned vcs);

}  // namespace flitwise
