#pragma once

#include <algorithm>
#include <cstdint>

#include "models/base/delay_line.h"
#include "models/link/link_layer.h"
#include "models/routing/router.h"

namespace flitwise {

// The fixed pipeline that takes a packet from a chip's link layer towards one of its outputs. The output is
// chosen at its end, and a packet with no route left is dropped. A packet that is still arriving is then held
// for as long as that output, if it is the faster, would run dry.
class RoutingStage final : public LinkClient {
 public:
  // Dropped packets are released to `buffers`.
  RoutingStage(Router& router, const LinkLayer& link, LinkService& buffers, Clock clock, Time delay,
               const ChipContext& context)
      : pipeline_(clock, delay),
        held_(clock, delay),
        router_(&router),
        link_(&link),
        buffers_(&buffers),
        losses_(context.loss_reporter(clock)),
        hold_span_(context.spans->add({.site = Span::Site::kSameCable, .stages = {{"serialise"}}})) {}

  void receive(Cycle cycle, Packet* packet) override { receive_head(cycle, packet, 0); }
  // A switch may have to copy or add what is for a group.
  bool passes_on(const Packet& packet) const override { return !is_for_group(packet.kind); }
  void receive_head(Cycle cycle, Packet* packet, Time tail) override {
    pipeline_.push(cycle, packet->stamp, {packet, tail});
  }

  // For each packet that is due and that divert(packet) does not take, calls accept(packet, output, its
  // channel).
  template <class Divert, class Accept>
  void step(Cycle cycle, Divert divert, Accept accept) {
    for (;;) {
      Routed routed;
      if (held_.next_due() <= cycle) [[unlikely]] {
        routed = held_.pop();
      } else if (pipeline_.next_due() > cycle) {
        return;
      } else if (const Entry entry = pipeline_.pop(); divert(entry.packet) || !route(cycle, entry, routed)) {
        continue;
      }
      accept(routed.packet, routed.packet->output, routed.vc);
    }
  }
  Cycle next_event() const { return std::min(pipeline_.next_due(), held_.next_due()); }
  void warm(Cycle end) const {
    const auto& entries = pipeline_.entries();
    for (std::uint32_t age = 0; age < entries.size() && entries[age].due < end; ++age)
      preload_packet(entries[age].item.packet);
  }

  const Router& router() const { return *router_; }
  Time delay() const { return pipeline_.delay(); }

 private:
  struct Entry {
    Packet* packet = nullptr;
    Time tail = 0;  // 0 if it came whole
  };

  struct Routed {
    Packet* packet = nullptr;
    Vc vc = 0;  // at its output
  };

  // Returns whether the packet may go on at once.
  bool route(Cycle cycle, Entry entry, Routed& routed) {
    Packet* const packet = entry.packet;
    const Router::Hop hop = router_->pass_on(*packet);
    packet->output = hop.port;
    routed = {packet, hop.vc};
    if (packet->output == kNoPort) [[unlikely]] {
      buffers_->release(cycle, packet->input, packet->vc, packet->flits);
      losses_.discard(cycle, packet);
      return false;
    }
    if (entry.tail == 0) return true;
    const Time start = link_->earliest_start(packet->output, *packet, entry.tail);
    if (start <= packet->stamp) return true;
    packet->mark(hold_span_, start);
    held_.push(cycle, start, routed);
    return false;
  }

  DelayLine<Entry> pipeline_;
  DelayLine<Routed> held_;
  Router* router_;
  const LinkLayer* link_;
  LinkService* buffers_;
  LossReporter losses_;
  SpanKey hold_span_;
};

}  // namespace flitwise
