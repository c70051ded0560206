#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include <utility>
#include "models/interfaces/probe.h"
#include "models/protocol/packet.h"
#include "models/switch/core_context.h"
#include "models/switch/switch_events.h"
#include "models/switch/transfer_clock.h"

namespace flitwise {

// The queues and the crossbar of one switch architecture. It takes packets from the routing stage, submits
// them to the link layer, and releases the receive buffers that they leave. It drops nothing, keeps the order
// between an input's and an output's virtual channel, and lets no blocked channel hold up another.
class SwitchCore {
 public:
  struct Stats {
    std::uint64_t flit_hops = 0;
  };

  virtual ~SwitchCore() = default;

  // The packet is in the receive buffer of `packet->input` and `packet->vc`, and leaves on `output_vc`.
  virtual void accept(Packet* packet, Port output, Vc output_vc) = 0;
  virtual void step(Cycle cycle) = 0;
  // Asked after the link layer has transmitted.
  virtual Cycle next_event(Cycle cycle) const = 0;
  // The flits that were accepted for an output and are not yet submitted to its link.
  unsigned backlog(Port output) const { return backlog_[output]; }
  // Brings what step() is likely to touch into the host's cache.
  virtual void warm() const {}

  const Stats& stats() const { return stats_; }

  Probe probe;  // shows each CoreEvent

 protected:
  // A kind of buffer, as the latency breakdown and the counters see it.
  struct Stop {
    SpanKey span;
    Time fixed;  // of the span
    WaitCause cause = WaitCause::kArbitration;
  };

  explicit SwitchCore(const CoreContext& context);

  // From here on, the packet's `vc` is that of its output.
  void enter(Packet& packet, Port output, Vc output_vc) {
    packet.output = output;
    packet.input_vc = std::exchange(packet.vc, output_vc);
    backlog_[output] += packet.flits;
    transfers_.round(packet, packet.input, output);
  }
  Cycle transfer_cycles(const Packet& packet) const { return transfers_.cycles(packet); }

  // A packet's head moves out of a buffer, and the next stage may have it. Returns when its path is free.
  [[gnu::always_inline]] Cycle start_transfer(Cycle cycle, Packet& packet, Port output, const Stop& from) {
    if (probe.is_watched()) {
      const Cycle waited = cycle - clock_.ceil(packet.stamp + from.fixed);
      probe.show<CoreEvent::Waited>(output, packet.vc, from.cause, clock_.edge(waited));
    }
    packet.mark(from.span, clock_.edge(cycle));
    return cycle + transfer_cycles(packet);
  }
  void submit(Cycle cycle, Port output, Packet* packet) {
    backlog_[output] -= packet->flits;
    stats_.flit_hops += packet->flits;
    probe.show<CoreEvent::Departure>(packet, output, packet->vc, packet->flits);
    link_->submit(cycle, output, packet);
  }
  void release(Cycle cycle, Port input, Vc vc, unsigned flits) {
    probe.show<CoreEvent::Release>(input, vc, flits);
    link_->release(cycle, input, vc, flits);
  }

 private:
  Clock clock_;
  TransferClock transfers_;
  LinkService* link_;

  Stats stats_;
  std::vector<unsigned> backlog_;
};

// Of the architecture that the context names.
std::unique_ptr<SwitchCore> make_core(const CoreContext& context);

}  // namespace flitwise
