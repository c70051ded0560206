#include "models/kernel/loss_reporter.h"

#include "models/base/check.h"

namespace flitwise {

void LossReporter::discard(Cycle cycle, Packet* packet) const {
  if (packet->flags.poisoned) return packets_->give_back(packet);
  if (packet->flags.is_cell || packet->flags.guarded) report(cycle, *packet);
  if (packet->flags.is_bundle) {
    while (!packet->bundle.members.empty()) discard(cycle, packet->bundle.members.pop());
  } else if (packet->flags.holds_packets) {
    while (!packet->cell.packets.empty()) discard(cycle, packet->cell.packets.pop());
  } else {
    packets_->count_loss(*packet);
  }
  packets_->give_back(packet);
}

void LossReporter::report(Cycle cycle, const Packet& header) const {
  check(losses_ != nullptr, "a packet was lost without a fault");
  losses_->push_back({clock_.edge(cycle), chip_, header});
}

}  // namespace flitwise
