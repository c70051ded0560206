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

#include "models/blocks/cell_sprayer.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/probe.h"
#include "models/protocol/packet.h"
#include "models/routing/layer_rule.h"
#include "models/routing/route_table.h"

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
    RoutingPolicy::Loads* loads;
  };

  Router(RouteTable table, const Routing& routing, const Place& place, const ChipContext& context);

  // Whether accesses from one GPU to the same bytes follow each other on one path, or are put back in order.
  bool keeps_order() const { return keeps_order_; }
  unsigned line_bytes() const { return line_bytes_; }
  bool reaches(GpuId dst) const { return !table_.ports(table_.group_of(dst)).empty(); }

  void set_table(RouteTable table);
  // Until the next table.
  void avoid(Port port) {
    table_.remove(port);
    common_ports_.clear();
  }

  // kNoPort if no route is left.
  Port choose(const Packet& packet) {
    const unsigned route = table_.group_of(packet.dst);
    return choose_among(table_.ports(route), route, packet);
  }
  // Of the ports that lead to all the members, and back.
  Port choose_for_group(const Packet& packet, std::span<const GpuId> members);
  // For a packet in a receive buffer.
  Vc next_channel(const Packet& packet, Port output) const {
    return layering_.next_channel(packet.vc, packet.input, output);
  }

  Probe probe;  // TwinStep<CellSprayer>

 private:
  Port choose_among(std::span<const Port> ports, unsigned route, const Packet& packet) {
    if (ports.size() <= 1) return ports.empty() ? kNoPort : ports[0];
    if (packet.flags.is_cell) return spray(ports, packet);
    return policy_->choose({ports, route, packet.src, packet.dst, packet.input, packet.vc,
                            packet.flags.is_bundle ? packet.bundle.path_key : packet.address});
  }
  Port spray(std::span<const Port> ports, const Packet& cell);

  RouteTable table_;
  std::uint64_t salt_;
  std::unique_ptr<RoutingPolicy> policy_;
  LayerRule layering_;
  unsigned line_bytes_;
  bool keeps_order_;
  CellSprayer sprayer_;
  std::map<GroupId, std::vector<Port>> common_ports_;
};

}  // namespace flitwise
