#include "models/fabric/bisection.h"

#include <algorithm>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <map>
#include <utility>
#include <vector>

namespace flitwise {

// The least cut is the greatest flow. Each half of the GPUs is one vertex, and the other chips follow.
double bisection_gbyte_per_s(const Topology& topology) {
  using Graph = boost::compressed_sparse_row_graph<boost::directedS>;
  using Ends = std::pair<std::size_t, std::size_t>;
  const auto vertex_of = [&](ChipId chip) -> std::size_t {
    if (!topology.is_gpu(chip)) return 2 + chip - topology.gpus();
    return chip < topology.gpus() / 2 ? 0 : 1;
  };
  std::map<Ends, double> rates;
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    for (const Topology::Peer& peer : topology.ports(chip)) {
      const Ends ends{vertex_of(chip), vertex_of(peer.chip)};
      if (ends.first != ends.second) rates[ends] += topology.gbyte_per_s(peer);
    }
  }
  std::vector<Ends> edges;
  std::vector<double> capacities;
  for (const auto& [ends, rate] : rates) {
    edges.push_back(ends);
    capacities.push_back(rate);
  }
  const Graph graph(boost::edges_are_sorted, edges.begin(), edges.end(),
                    2 + topology.chips() - topology.gpus());
  std::vector<Graph::edge_descriptor> reverses;
  reverses.reserve(edges.size());
  for (const auto& [from, to] : edges)
    reverses.emplace_back(to, std::ranges::lower_bound(edges, Ends{to, from}) - edges.begin());
  std::vector<double> residuals(edges.size());
  const auto by_edge = [&](auto& values) {
    return boost::make_iterator_property_map(values.begin(), get(boost::edge_index, graph));
  };
  return boost::boykov_kolmogorov_max_flow(graph, by_edge(capacities), by_edge(residuals), by_edge(reverses),
                                           get(boost::vertex_index, graph), 0, 1);
}

}  // namespace flitwise
