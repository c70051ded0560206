#include "models/fabric/loss_reports.h"

#include <set>

#include "models/base/check.h"

namespace flitwise {

std::vector<ChipId> LossReports::readers(const Loss& loss) {
  const Packet& lost = loss.header;
  if (lost.flags.is_cell) {
    if (!has_edges_in_switches_) return {lost.dst};
    const auto [known, is_new] = nearest_.try_emplace({lost.dst, loss.chip});
    if (is_new) known->second = nearest_switch_of(lost.dst, loss.chip);
    return {known->second};
  }
  if (!lost.flags.is_member) return {lost.requester()};
  std::set<ChipId> switches;
  if (topology_->is_switch(loss.chip)) switches.insert(loss.chip);
  for (const ChipId chip : {ChipId{lost.requester()}, loss.chip}) {
    for (const Topology::Peer& peer : topology_->ports(chip)) {
      if (topology_->is_switch(peer.chip)) switches.insert(peer.chip);
    }
  }
  return {switches.begin(), switches.end()};
}

ChipId LossReports::nearest_switch_of(GpuId gpu, ChipId from) const {
  std::vector<ChipId> reached{from};
  std::vector<bool> seen(topology_->chips());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const Topology::Peer& peer : topology_->ports(reached[i])) {
      if (peer.chip == gpu) return reached[i];
      if (topology_->is_gpu(peer.chip) || seen[peer.chip]) continue;
      seen[peer.chip] = true;
      reached.push_back(peer.chip);
    }
  }
  fail_check("a cell was lost where no route leads to its edge");
}

}  // namespace flitwise
