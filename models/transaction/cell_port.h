#pragma once

#include <algorithm>
#include <cstdint>

#include "models/interfaces/cell_config.h"
#include "models/interfaces/traffic_classes.h"
#include "models/kernel/loss_reporter.h"

namespace flitwise {

// What the chip that holds a cell edge does for it.
class CellHost {
 public:
  virtual ~CellHost() = default;
  virtual bool reaches(GpuId dst) const = 0;
  // Whether the way into the fabric takes more cells on this channel.
  virtual bool has_room(Vc vc) const = 0;
  // Sprays a cell, a request or a grant into the fabric.
  virtual void spray(Cycle cycle, Packet* cell) = 0;
  // The packet has left the ingress queues, in cells or dropped.
  virtual void dequeued(Cycle cycle, const Packet& packet) = 0;
  // A whole packet, in order. Its input is that of its last cell. It keeps
  // its reassembly space until the host frees it.
  virtual void deliver(Cycle cycle, Packet* packet) = 0;
};

// What the two halves of an edge share.
struct CellPort {
  CellProfile profile;
  GpuId gpu;
  Clock clock;
  CellHost* host;
  PacketPool* packets;
  LossReporter losses;
  TrafficClasses classes;

  Packet* make_cell(Cycle cycle, GpuId dst, Vc vc) const {
    Packet* const cell = packets->take();
    cell->flags.is_cell = true;
    cell->stamp = clock.edge(cycle);
    cell->src = gpu;
    cell->dst = dst;
    cell->vc = vc;
    return cell;
  }
  void send(Cycle cycle, Packet* cell, std::uint32_t payload) const {
    cell->wire_bytes = static_cast<std::uint16_t>(payload + profile.header_bytes);
    cell->flits = static_cast<std::uint16_t>(
        std::max(1U, ceil_div<std::uint32_t>(cell->wire_bytes, profile.flit_bytes)));
    host->spray(cycle, cell);
  }
  void send_control(Cycle cycle, CellControl::Kind kind, GpuId peer, Vc vc, std::uint32_t count,
                    std::uint32_t bytes) const {
    Packet* const control = make_cell(cycle, peer, profile.control_vc);
    control->control = {kind, vc, count, bytes};
    send(cycle, control, 0);
  }
};

// For running counts that wrap.
constexpr bool is_later(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) > 0; }

}  // namespace flitwise
