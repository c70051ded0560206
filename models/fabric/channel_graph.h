#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "models/fabric/topology.h"
#include "models/routing/route_table.h"

namespace flitwise {

inline constexpr unsigned kMaxLayers = kMaxVcs / 2;

// The channel dependency graph: an edge leads from a channel to each one that a packet in its buffer may wait
// for. Routes are free of deadlock if it has no cycle (Dally and Seitz, 1987).
// All channels of a layer have the same graph, and nothing joins them but a request that waits for its
// response to leave, which always sinks. So one channel stands for the layer. The links of a GPU that does
// not forward can be in no cycle, and are left out.
class ChannelGraph {
 public:
  struct Channel {
    ChipId chip;  // that sends
    Port port;
    unsigned layer;
  };
  using Filter = std::function<bool(const Channel&)>;

  // The tables are those of the sound fabric. The topology must outlive this.
  ChannelGraph(const Topology& topology, const std::vector<RouteTable>& tables, unsigned most_layers);

  // Among the channels that pass the filter. Empty if there is none.
  std::vector<Channel> find_cycle(const Filter& filter) const;
  // Among all channels, if there were only this many layers.
  std::vector<Channel> find_cycle_with(unsigned layers) const;
  // Such as "gpu0.1 -> gpu1.0 -> gpu0.1", with virtual channel `first` + layer x `width` after each port.
  std::string describe(const std::vector<Channel>& cycle, unsigned first, unsigned width) const;

 private:
  // All that decides where a packet for a given destination can go next.
  struct Arrival {
    ChipId chip;
    LayerRule::Side side;
    unsigned layer;
  };

  // What a channel has edges to already, in the chip that receives.
  struct Successors {
    std::vector<bool> ports;
    unsigned last_group = ~0U;  // of that chip's route table
  };
  using Edges = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

  std::uint32_t vertex(const Channel& channel) const {
    return ((first_port_[channel.chip] + channel.port) * most_layers_) + channel.layer;
  }
  Channel channel_of(std::uint32_t vertex) const;
  std::vector<Channel> cycle_in(const Edges& edges) const;
  void follow(GpuId dst, const std::vector<ChipId>& entries, const std::vector<RouteTable>& tables);
  void add_edges(const Channel& from, const RouteTable& next, unsigned group);

  const Topology* topology_;
  unsigned most_layers_;
  std::vector<std::uint32_t> first_port_;  // by chip, in a numbering of all ports
  std::vector<Successors> successors_;     // by vertex
  Edges edges_;
};

}  // namespace flitwise
