#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "models/base/ids.h"
#include "models/base/time.h"

namespace flitwise {

enum class CellEdgePlace : std::uint8_t { kGpu, kSwitch };

// An empty optional stands for `auto`, which covers the round trip of a grant.
struct CellConfig {
  CellEdgePlace edge = CellEdgePlace::kGpu;
  int payload_bytes = 256;                // of a flow's packets, in one cell
  int header_bytes = 0;                   // of a cell, and the whole of a request or a grant
  int frame_overhead_bytes = 4;           // at most, of a frame between two edges
  std::optional<int> window_packets;      // of a flow: they need no grant
  int grant_bytes = 8192;                 // what one grant covers at most, unless a packet is longer
  std::optional<int> reassembly_packets;  // of each egress and virtual channel
  std::optional<int>
      queue_packets;  // of an ingress; a GPU has this for each destination, and four times it for all
};

// The same, with all that follows from the fabric.
struct CellProfile {
  CellEdgePlace edge = CellEdgePlace::kGpu;
  std::uint32_t payload_bytes = 0;
  std::uint32_t header_bytes = 0;
  std::uint32_t grant_bytes = 0;
  std::uint32_t window_packets = 0;
  std::uint32_t reassembly_packets = 0;
  std::uint32_t queue_packets = 0;
  std::uint32_t flit_bytes = 0;
  std::uint32_t longest_flits = 0;  // of any packet
  double gbyte_per_s = 0;           // of one egress
  // A cell takes its bytes and this overhead on an egress's wire, in whole slots.
  std::uint32_t overhead_bytes = 0;
  std::uint32_t slot_bytes = 1;
  Vc control_vc = 0;  // of requests and grants; data use those below

  // For so many bytes of packets in a row to pass an egress as cells.
  Time time_for(std::uint32_t bytes) const {
    const auto on_wire = [&](std::uint32_t payload) {
      return std::max(1U, ceil_div(payload + header_bytes + overhead_bytes, slot_bytes)) * slot_bytes;
    };
    const std::uint32_t full = bytes == 0 ? 0 : (bytes - 1) / payload_bytes;
    return from_ns(
        ((static_cast<double>(full) * on_wire(payload_bytes)) + on_wire(bytes - (full * payload_bytes))) /
        gbyte_per_s);
  }
};

}  // namespace flitwise
