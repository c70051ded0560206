#include "models/ports/loss_reporter.h"

#include "models/base/check.h"

namespace flitwise {

void LossReporter::discard(Cycle cycle, Packet* packet) const {
  if (packet->flags.is_cell || packet->flags.guarded) report(cycle, *packet);
  if (packet->flags.is_bundle) {
    for (Fifo<Packet> members = packet->members(); !members.empty();) discard(cycle, members.pop());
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
