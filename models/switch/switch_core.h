#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/protocol/packet.h"
#include "models/switch/core_context.h"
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

  // The packet is in the receive buffer of `packet->port` and `packet->vc`, and leaves on `output_vc`.
  virtual void accept(Packet* packet, Port output, Vc output_vc) = 0;
  virtual void step(Cycle cycle) = 0;
  // Asked after the link layer has transmitted.
  virtual Cycle next_event(Cycle cycle) const = 0;
  // The flits that were accepted for an output and are not yet submitted to its link.
  virtual unsigned backlog(Port output) const { return backlog_[output]; }
  // Brings what step() is likely to touch into the host's cache.
  virtual void warm() const {}

  // From now on, the link is told how long each packet waited.
  void report_waits() { reports_waits_ = true; }
  const Stats& stats() const { return stats_; }

 protected:
  // A kind of buffer, as the latency breakdown and the counters see it.
  struct Stop {
    SpanKey span;
    Time fixed;  // of the span
    WaitCause cause = WaitCause::kArbitration;
  };
  // A packet's move out of a buffer. It holds its path until `end`.
  struct Transfer {
    Cycle handover;  // from which the next stage may have it: the start, or the end if it is stored
    Cycle end;
  };

  explicit SwitchCore(const CoreContext& context);

  LinkService& link() const { return *link_; }
  void divert_link(LinkService& link) { link_ = &link; }
  bool stores() const { return stores_; }

  void enter(Packet& packet, Port input, Port output) {
    backlog_[output] += packet.flits;
    transfers_.round(packet, input, output);
  }
  Cycle transfer_cycles(const Packet& packet) const { return transfers_.cycles(packet); }
  // The packet's `vc` must be that of its output by now.
  Transfer start_transfer(Cycle cycle, Packet& packet, Port output, const Stop& from) {
    if (reports_waits_) [[unlikely]] {
      const Cycle waited = cycle - clock_.ceil(packet.stamp + from.fixed);
      link_->note_wait(output, packet.vc, from.cause, clock_.edge(waited));
    }
    packet.mark(from.span, clock_.edge(cycle));
    const Cycle end = cycle + transfer_cycles(packet);
    if (!stores_) return {cycle, end};
    packet.mark(store_span_, clock_.edge(end));
    return {end, end};
  }
  void submit(Cycle cycle, Port output, Packet* packet) {
    backlog_[output] -= packet->flits;
    stats_.flit_hops += packet->flits;
    link_->submit(cycle, output, packet);
  }

 private:
  Clock clock_;
  TransferClock transfers_;
  LinkService* link_;
  bool stores_;
  bool reports_waits_ = false;
  SpanKey store_span_;
  Stats stats_;
  std::vector<unsigned> backlog_;
};

// Of the architecture that the context names.
std::unique_ptr<SwitchCore> make_core(const CoreContext& context);

}  // namespace flitwise
