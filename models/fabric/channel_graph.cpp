#include "models/fabric/channel_graph.h"

#include <algorithm>
#include <bitset>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <utility>

namespace flitwise {
namespace {

using Graph = boost::compressed_sparse_row_graph<boost::directedS>;

// Keeps the first cycle that a depth-first search closes.
struct CycleFinder : boost::default_dfs_visitor {
  std::vector<std::size_t>* path;
  std::vector<std::size_t>* cycle;

  void discover_vertex(std::size_t vertex, const Graph& /*graph*/) const { path->push_back(vertex); }
  void finish_vertex(std::size_t /*vertex*/, const Graph& /*graph*/) const { path->pop_back(); }
  void back_edge(Graph::edge_descriptor edge, const Graph& graph) const {
    if (cycle->empty()) cycle->assign(std::ranges::find(*path, boost::target(edge, graph)), path->end());
  }
};

}  // namespace

ChannelGraph::ChannelGraph(const Topology& topology, const std::vector<RouteTable>& tables,
                           unsigned most_layers)
    : topology_(&topology), most_layers_(most_layers), first_port_{0} {
  std::vector<ChipId> entries;  // where packets join the graph
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    const std::vector<Topology::Peer>& ports = topology.ports(chip);
    first_port_.push_back(first_port_.back() + static_cast<std::uint32_t>(ports.size()));
    const bool is_entry = topology.gpus_forward()
                              ? topology.is_gpu(chip)
                              : !topology.is_gpu(chip) && std::ranges::any_of(ports, [&](const auto& peer) {
                                  return topology.is_gpu(peer.chip);
                                });
    if (is_entry) entries.push_back(chip);
  }
  successors_.resize(std::size_t{first_port_.back()} * most_layers);
  for (ChipId dst = 0; dst < topology.gpus(); ++dst) {
    if (!topology.is_like_previous(dst)) follow(static_cast<GpuId>(dst), entries, tables);
  }
}

void ChannelGraph::follow(GpuId dst, const std::vector<ChipId>& entries,
                          const std::vector<RouteTable>& tables) {
  std::vector<std::bitset<std::size_t{2} * kMaxDimensions * kMaxLayers>> seen(topology_->chips());
  std::vector<Arrival> open;
  const auto reach = [&](const Arrival& arrival) {
    const unsigned side = (2U * arrival.side.dimension) + (arrival.side.climbs_from ? 1 : 0);
    auto is_seen = seen[arrival.chip][(side * kMaxLayers) + arrival.layer];
    if (!is_seen) open.push_back(arrival);
    is_seen = true;
  };
  for (const ChipId chip : entries) reach({chip, {}, 0});
  while (!open.empty()) {
    const Arrival at = open.back();
    open.pop_back();
    for (const Port port : tables[at.chip].ports(tables[at.chip].group_of(dst))) {
      const unsigned layer =
          LayerRule::next_layer(at.layer, at.side, topology_->side(at.chip, port), most_layers_);
      const Topology::Peer& peer = topology_->ports(at.chip)[port];
      if (peer.chip == dst) continue;
      add_edges({at.chip, port, layer}, tables[peer.chip], tables[peer.chip].group_of(dst));
      reach({peer.chip, topology_->side(peer.chip, peer.port), layer});
    }
  }
}

void ChannelGraph::add_edges(const Channel& from, const RouteTable& next, unsigned group) {
  const Topology::Peer& peer = topology_->ports(from.chip)[from.port];
  const std::vector<Topology::Peer>& onward = topology_->ports(peer.chip);
  Successors& added = successors_[vertex(from)];
  if (std::exchange(added.last_group, group) == group) return;
  if (added.ports.empty()) added.ports.resize(onward.size());
  for (const Port port : next.ports(group)) {
    if (added.ports[port] || !topology_->forwards(onward[port].chip)) continue;
    added.ports[port] = true;
    const unsigned layer = LayerRule::next_layer(from.layer, topology_->side(peer.chip, peer.port),
                                                 topology_->side(peer.chip, port), most_layers_);
    edges_.emplace_back(vertex(from), vertex({peer.chip, port, layer}));
  }
}

ChannelGraph::Channel ChannelGraph::channel_of(std::uint32_t vertex) const {
  const std::uint32_t port = vertex / most_layers_;
  const auto first = std::ranges::upper_bound(first_port_, port) - 1;
  return {static_cast<ChipId>(first - first_port_.begin()), static_cast<Port>(port - *first),
          vertex % most_layers_};
}

std::vector<ChannelGraph::Channel> ChannelGraph::find_cycle(const Filter& filter) const {
  Edges edges = edges_;
  std::erase_if(edges, [&](const auto& edge) { return !filter(channel_of(edge.first)); });
  return cycle_in(edges);
}

// The last layer keeps whatever would climb out of it, so it takes over the edges of all higher ones.
std::vector<ChannelGraph::Channel> ChannelGraph::find_cycle_with(unsigned layers) const {
  const auto fold = [&](std::uint32_t vertex) {
    const unsigned layer = vertex % most_layers_;
    return vertex - layer + std::min(layer, layers - 1);
  };
  Edges edges = edges_;
  for (auto& edge : edges) edge = {fold(edge.first), fold(edge.second)};
  return cycle_in(edges);
}

std::vector<ChannelGraph::Channel> ChannelGraph::cycle_in(const Edges& edges) const {
  if (edges.empty()) return {};
  const Graph graph(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), successors_.size());
  std::vector<std::size_t> path;
  std::vector<std::size_t> cycle;
  std::vector<boost::default_color_type> colours(successors_.size());
  boost::depth_first_search(graph, CycleFinder{{}, &path, &cycle}, colours.data());
  std::vector<Channel> channels;
  channels.reserve(cycle.size());
  for (const std::size_t each : cycle) channels.push_back(channel_of(static_cast<std::uint32_t>(each)));
  return channels;
}

std::string ChannelGraph::describe(const std::vector<Channel>& cycle, unsigned first, unsigned width) const {
  const auto name = [&](const Channel& channel) {
    return topology_->name(channel.chip) + "." + std::to_string(channel.port) + " vc" +
           std::to_string(first + (channel.layer * width));
  };
  std::string text;
  for (const Channel& channel : cycle) text += name(channel) + " -> ";
  return text + name(cycle.front());
}

}  // namespace flitwise
