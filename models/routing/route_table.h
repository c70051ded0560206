#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include "models/base/ids.h"

namespace flitwise {

// For each destination GPU, the ports of one chip that lead there. Destinations with the same ports share a
// group.
class RouteTable {
 public:
  // Sets the ports of the next destination, counting from 0.
  void append(std::span<const Port> ports);
  // Gives the next destinations the ports of the last.
  void repeat(unsigned count) { assign(last_group(), count); }

  void remove(Port port);
  // Puts the entries of each port side by side.
  void sort_ports();

  bool empty() const { return destinations_ == 0; }
  std::span<const Port> ports_to(GpuId dst) const { return ports(group_of(dst)); }
  unsigned groups() const { return static_cast<unsigned>(starts_.size() - 1); }
  unsigned group_of(GpuId dst) const { return group_of_.empty() ? 0 : group_of_[dst]; }
  std::span<const Port> ports(unsigned group) const {
    return {ports_.data() + starts_[group], starts_[group + 1] - starts_[group]};
  }

 private:
  unsigned last_group() const { return group_of_.empty() ? 0 : group_of_.back(); }
  void assign(unsigned group, unsigned count);

  std::vector<std::uint16_t> group_of_;  // empty while there is one group, as in most GPUs
  std::vector<std::uint32_t> starts_{0};
  std::vector<Port> ports_;
  boost::unordered_flat_map<std::vector<Port>, unsigned> group_with_;  // for append
  unsigned destinations_ = 0;
};

}  // namespace flitwise
