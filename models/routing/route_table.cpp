#include "models/routing/route_table.h"

#include <algorithm>

namespace flitwise {
void RouteTable::append(std::span<const Port> ports) {
  // Neighbouring destinations mostly share their ports.
  if (destinations_ != 0 && std::ranges::equal(this->ports(last_group()), ports)) {
    repeat(1);
    return;
  }
  const auto [entry, is_new] = group_with_.try_emplace({ports.begin(), ports.end()}, groups());
  if (is_new) {
    ports_.insert(ports_.end(), ports.begin(), ports.end());
    starts_.push_back(static_cast<std::uint32_t>(ports_.size()));
  }
  assign(entry->second, 1);
}

void RouteTable::assign(unsigned group, unsigned count) {
  if (groups() > 1) {
    group_of_.resize(destinations_);
    group_of_.insert(group_of_.end(), count, static_cast<std::uint16_t>(group));
  }
  destinations_ += count;
}

void RouteTable::sort_ports() {
  for (unsigned group = 0; group < groups(); ++group)
    std::sort(ports_.begin() + starts_[group], ports_.begin() + starts_[group + 1]);
}

void RouteTable::remove(Port port) {
  std::uint32_t kept = 0;
  for (std::uint32_t group = 0, at = 0; group < groups(); starts_[++group] = kept) {
    for (; at < starts_[group + 1]; ++at) {
      if (ports_[at] != port) ports_[kept++] = ports_[at];
    }
  }
  ports_.resize(kept);
}

}  // namespace flitwise
