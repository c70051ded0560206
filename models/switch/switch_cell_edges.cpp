#include "models/switch/switch_cell_edges.h"

#include <algorithm>
#include <utility>

namespace flitwise {

class SwitchCellEdges::AtPort final : private CellHost {
 public:
  struct Parts {
    LinkService* link;
    RoutingStage* const* routing;
  };

  AtPort(Port port, GpuId gpu, Clock clock, Parts parts, const ChipContext& context)
      : edge(gpu, clock, *this, context, *context.cells),
        port_(port),
        parts_(parts),
        channels_(context.vcs) {}

  void receive(Cycle cycle, Packet* packet) {
    Channel& channel = channels_[packet->vc];
    channel.flits += packet->flits;
    channel.link_flits += packet->flits;
    release(cycle, packet->vc, 0);
    if (CellEdge::needs_cells(*packet)) {
      edge.ingress.enqueue(cycle, packet);
    } else {
      (*parts_.routing)->receive(cycle, packet);
    }
  }

  // The link's receive buffer keeps only what the ingress buffer has no room for.
  void release(Cycle cycle, Vc vc, unsigned flits) {
    Channel& channel = channels_[vc];
    channel.flits -= flits;
    const std::uint64_t room = std::uint64_t{edge.profile().queue_packets} * edge.profile().longest_flits;
    const auto excess = static_cast<unsigned>(channel.flits - std::min<std::uint64_t>(channel.flits, room));
    if (channel.link_flits > excess)
      parts_.link->release(cycle, port_, vc, std::exchange(channel.link_flits, excess) - excess);
  }

  // Returns the next cycle with work.
  Cycle step(Cycle cycle) {
    bool waits_for_room = false;
    for (Vc vc = 0; vc < edge.profile().control_vc; ++vc) {
      unsigned& held = channels_[vc].held_packets;
      for (; held != 0 && test(parts_.link->room()[vc], port_); --held) edge.egress.free_packet(vc);
      waits_for_room = waits_for_room || held != 0;
    }
    edge.step(cycle);
    return waits_for_room ? cycle + 1 : std::max(cycle + 1, edge.next_event(cycle));
  }

  CellEdge edge;

 private:
  struct Channel {
    unsigned flits = 0;       // of packets and cells that came through this port, and have not left the core
    unsigned link_flits = 0;  // those that the link layer counts
    unsigned held_packets = 0;  // they keep their reassembly space while the transmit queue is over its limit
  };

  bool reaches(GpuId dst) const override { return (*parts_.routing)->router().reaches(dst); }
  // What has been granted waits in the core.
  bool has_room(Vc /*vc*/) const override { return true; }
  void spray(Cycle cycle, Packet* cell) override {
    channels_[cell->vc].flits += cell->flits;
    cell->input = port_;
    (*parts_.routing)->receive(cycle, cell);
  }
  void dequeued(Cycle cycle, const Packet& packet) override { release(cycle, packet.vc, packet.flits); }
  void deliver(Cycle cycle, Packet* packet) override {
    ++channels_[packet->vc].held_packets;
    parts_.link->submit(cycle, port_, packet);
  }

  Port port_;
  Parts parts_;
  std::vector<Channel> channels_;
};

SwitchCellEdges::SwitchCellEdges(std::span<const std::optional<GpuId>> gpu_at, Clock clock, LinkService& link,
                                 const ChipContext& context)
    : link_(&link),
      ports_(gpu_at.size()),
      edges_(empty_mask(gpu_at.size())),
      vcs_(context.vcs),
      room_(vcs_, gpu_at.size()),
      due_(gpu_at.size()) {
  for (std::size_t port = 0; port < gpu_at.size(); ++port) {
    if (!gpu_at[port]) continue;
    set(edges_, port);
    ports_[port] =
        std::make_unique<AtPort>(port, *gpu_at[port], clock, AtPort::Parts{link_, &routing_}, context);
  }
}

SwitchCellEdges::~SwitchCellEdges() = default;

void SwitchCellEdges::copy_room() {
  for (unsigned vc = 0; vc < vcs_; ++vc) {
    for (std::size_t w = 0; w < edges_.size(); ++w) room_[vc][w] = link_->room()[vc][w] | edges_[w];
  }
}

void SwitchCellEdges::receive(Cycle cycle, Packet* packet) {
  if (ports_[packet->input]) {
    due_.add(cycle, packet->input);
    ports_[packet->input]->receive(cycle, packet);
  } else {
    routing_->receive(cycle, packet);
  }
}

void SwitchCellEdges::submit(Cycle cycle, Port port, Packet* packet) {
  if (ports_[port] && packet->flags.is_cell) {
    ports_[port]->edge.receive(cycle, packet);
    due_.add(cycle, port);
  } else {
    const Vc vc = packet->vc;
    link_->submit(cycle, port, packet);
    if (!ports_[port] && !test(link_->room()[vc], port)) reset(room_[vc], port);
  }
}

void SwitchCellEdges::release(Cycle cycle, Port port, Vc vc, unsigned flits) {
  if (ports_[port]) {
    ports_[port]->release(cycle, vc, flits);
  } else {
    link_->release(cycle, port, vc, flits);
  }
}

void SwitchCellEdges::step(Cycle cycle) {
  if (!due_.due(cycle)) return;
  due_.take(cycle, [&](unsigned port) {
    if (const Cycle next = ports_[port]->step(cycle); next != kNever) due_.add(next, port);
  });
}

void SwitchCellEdges::take_loss(Cycle cycle, const Packet& cell) {
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (!ports_[port] || ports_[port]->edge.gpu() != cell.dst) continue;
    ports_[port]->edge.take_loss(cycle, cell);
    due_.add(cycle, port);
  }
}

CellEdge* SwitchCellEdges::edge_at(Port port) { return ports_[port] ? &ports_[port]->edge : nullptr; }

void SwitchCellEdges::add_to(CellEdge::Stats& sum) const {
  for (const auto& at : ports_) {
    if (at) at->edge.add_to(sum);
  }
}

}  // namespace flitwise
