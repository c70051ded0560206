#pragma once

#include <flitwise/policy.h>
#include <flitwise/settings.h>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/preload.h"
#include "models/blocks/cell_sprayer.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/probe.h"
#include "models/protocol/packet.h"
#include "models/routing/layer_rule.h"
#include "models/routing/route_table.h"
#include "models/routing/via_choice.h"

namespace flitwise {

// What a chip needs to know of the routes, beside their table.
struct Routing {
  RoutingConfig config{};
  unsigned line_bytes = 256;
  // As in RoutingPolicy::Context.
  bool starts_paths = false;
  unsigned parallel_links = 0;
  LayerRule layering{};
  std::vector<std::optional<GpuId>> gpu_at{};  // by port, in a switch
  std::optional<GpuId> forwarding_gpu{};       // the chip itself, if it is one

  NonMinimal non_minimal = NonMinimal::kNone;
  ViaChoice via{};
  unsigned ugal_threshold_flits = 0;
  unsigned most_leg_marks = 0;  // a detour ends at a packet that has more
};

// What a router asks of its chip.
class PortLoads : public RoutingPolicy::Loads {
 public:
  // Flits in the port's send queues, or that hold its credits, over all virtual channels.
  virtual unsigned total_load(Port port) = 0;
};

// Gives a packet its output: the route table has the ports that lead there, and the policy picks one. Cells
// are dealt over them in turn.
class Router {
 public:
  static constexpr unsigned kSprayedFlows = 1024;

  struct Place {
    std::string_view chip;  // outlives the router
    std::string stream;     // the name of its random stream
    unsigned ports;
    PortLoads* loads;
  };
  struct Hop {
    Port port;  // kNoPort if no route is left
    Vc vc;
  };

  Router(RouteTable table, Routing routing, const Place& place, const ChipContext& context);

  // Whether accesses from one GPU to the same bytes follow each other on one path, or are put back in order.
  bool keeps_order() const { return keeps_order_; }
  unsigned line_bytes() const { return routing_.line_bytes; }
  // Those of the shortest routes.
  std::span<const Port> ports_to(GpuId dst) const { return table_.ports_to(dst); }
  bool reaches(GpuId dst) const { return !ports_to(dst).empty(); }

  // `detours` need have ports only for the destinations that some chip has lost.
  void set_tables(RouteTable shortest, RouteTable detours = {});
  // Until the next tables.
  void avoid(Port port);
  // Rises whenever routes change.
  unsigned version() const { return version_; }

  // At the start of a leg. It may move the packet to another layer of channels.
  Port start(Packet& packet) {
    if (has_only_shortest_) [[likely]] {
      return choose(packet);
    }
    const Hop hop = hop_on_any_route(packet, true);
    if (hop.port != kNoPort) packet.vc = hop.vc;
    return hop.port;
  }
  // For a packet in a receive buffer.
  Hop pass_on(Packet& packet) {
    if (!has_only_shortest_) [[unlikely]] {
      return hop_on_any_route(packet, false);
    }
    const Port port = choose(packet);
    return {port,
            port == kNoPort ? packet.vc : routing_.layering.next_channel(packet.vc, packet.input, port)};
  }

  // On a shortest route; kNoPort if none is left.
  Port choose(const Packet& packet) { return choose_for(packet.dst, packet); }
  // Of the ports that lead to all the members, and back.
  Port choose_for_group(const Packet& packet, std::span<const GpuId> members);
  // Of some of the ports to the packet's destination.
  Port choose_of(std::span<const Port> ports, const Packet& packet) {
    return choose_among(ports, table_.group_of(packet.dst), packet.dst, packet);
  }

  // Fetches what a shortest route needs.
  void warm() const { preload(&table_, &keeps_order_ + 1); }

  Probe probe;  // TwinStep<CellSprayer>

 private:
  Port choose_for(GpuId dst, const Packet& packet) {
    const unsigned route = table_.group_of(dst);
    return choose_among(table_.ports(route), route, dst, packet);
  }
  Port choose_among(std::span<const Port> ports, unsigned route, GpuId dst, const Packet& packet) {
    if (ports.size() <= 1) return ports.empty() ? kNoPort : ports[0];
    if (packet.flags.is_cell) return spray(ports, packet);
    return policy_->choose({ports, route, packet.src, dst, packet.input, packet.vc,
                            packet.flags.is_bundle ? packet.bundle.path_key : packet.address});
  }
  Port spray(std::span<const Port> ports, const Packet& cell);

  // longer_routes.cpp
  Hop hop_on_any_route(Packet& packet, bool starts);
  Hop planned_hop(Packet& packet, bool starts);
  Hop decide(Packet& packet);
  bool is_at(GpuId via) const;
  Hop detour_hop(Packet& packet, bool starts);

  RouteTable table_;
  std::unique_ptr<RoutingPolicy> policy_;
  bool has_only_shortest_;
  bool keeps_order_;
  Routing routing_;
  std::uint64_t salt_;
  CellSprayer sprayer_;
  std::map<GroupId, std::vector<Port>> common_ports_;
  RouteTable detours_;
  PortLoads* loads_;
  Random random_;
  unsigned version_ = 0;
};

}  // namespace flitwise
