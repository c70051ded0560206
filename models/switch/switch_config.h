#pragma once

#include <cstdint>
#include <optional>

namespace flitwise {

enum class Architecture : std::uint8_t { kInputFifo, kVoq, kTiled, kSharedBuffer };

enum class Forwarding : std::uint8_t { kCutThrough, kStoreAndForward };

// An empty optional stands for `auto`, which CoreSizes resolves.
struct SwitchConfig {
  Architecture architecture = Architecture::kVoq;
  Forwarding forwarding = Forwarding::kCutThrough;
  double clock_ghz = 1;
  double pipeline_ns = 1;  // fixed delay from the link layer to the queues
  int iterations = 4;      // of iSLIP; input_fifo uses them too, between its virtual channels
  double speedup = 1;      // the rate of each path inside the switch over the rate of the fastest link
  std::optional<int> output_flits;   // of each output and virtual channel: at this fill, grants stop
  int wire_cycles = 1;               // to a buffer inside the core, and for its credits to return
  std::optional<int> tile_ports;     // tiled: inputs, and outputs, of a subswitch
  std::optional<int> row_flits;      // tiled: at each input of a subswitch, for each virtual channel
  std::optional<int> column_flits;   // tiled: behind each output of a subswitch, for each virtual channel
  std::optional<int> pool_flits;     // shared_buffer: what all queues share
  std::optional<int> reserve_flits;  // shared_buffer: what each output and virtual channel has for itself
  double alpha = 1;                  // shared_buffer: a queue may hold this multiple of the pool's free part

  int reduction_entries = 0;           // multicast stores and reducing loads under way; 0 without the unit
  double reduction_gbyte_per_s = 1e6;  // of the terms that it adds

  bool has_allocator() const {
    return architecture == Architecture::kInputFifo || architecture == Architecture::kVoq;
  }
  // The moves from one buffer to the next that take a packet through the core.
  unsigned transfers() const {
    if (has_allocator()) return 1;
    return architecture == Architecture::kTiled ? 3 : 2;
  }
  // Each transfer ends a wait with a mark, and takes another if the packet is stored.
  unsigned marks_per_hop() const { return transfers() * (forwarding == Forwarding::kCutThrough ? 1 : 2); }
  // Through an idle switch, for a packet that takes `packet_ns` on a link.
  double idle_delay_ns(double packet_ns) const {
    const double stored = forwarding == Forwarding::kCutThrough ? 0 : (packet_ns / speedup) + (1 / clock_ghz);
    return pipeline_ns + (transfers() * stored) + ((transfers() - 1) * wire_cycles / clock_ghz);
  }
};

}  // namespace flitwise
