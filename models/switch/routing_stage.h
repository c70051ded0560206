#pragma once

#include <cstdint>
#include <utility>

#include "models/base/delay_line.h"
#include "models/interfaces/layers.h"
#include "models/kernel/loss_reporter.h"
#include "models/routing/router.h"
#include "models/switch/reduction_unit.h"
#include "models/switch/switch_core.h"

namespace flitwise {

// The fixed pipeline between a switch's link layer and its queues. The output is chosen at its end; a packet
// with no route left is dropped.
class RoutingStage final : public LinkClient {
 public:
  RoutingStage(Router& router, Clock clock, Time delay, LinkService& link, LossReporter losses)
      : pipeline_(clock, delay), router_(&router), link_(&link), losses_(losses) {}

  void receive(Cycle cycle, Packet* packet) override { pipeline_.push(cycle, packet->stamp, packet); }
  void step(Cycle cycle, SwitchCore& core) {
    while (next_event() <= cycle) {
      Packet* const packet = pipeline_.pop();
      if (is_for_group(packet->kind) && reduction_->take(cycle, packet)) continue;
      if (const Port output = router_->choose(*packet); output != kNoPort) {
        core.accept(packet, output, router_->next_channel(*packet, output));
      } else {
        link_->release(cycle, packet->input, packet->vc, packet->flits);
        losses_.discard(cycle, packet);
      }
    }
  }
  Cycle next_event() const { return pipeline_.next_due(); }
  void warm(Cycle end) const {
    const auto& entries = pipeline_.entries();
    for (std::uint32_t age = 0; age < entries.size() && entries[age].due < end; ++age)
      preload_packet(entries[age].item);
  }

  void divert_groups_to(ReductionUnit& unit) { reduction_ = &unit; }
  const Router& router() const { return *router_; }
  Time delay() const { return pipeline_.delay(); }

 private:
  DelayLine<Packet*> pipeline_;
  Router* router_;
  LinkService* link_;
  LossReporter losses_;
  ReductionUnit* reduction_ = nullptr;
};

}  // namespace flitwise
