#pragma once

#include <algorithm>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/bits.h"
#include "models/base/delay_line.h"
#include "models/base/fifo.h"
#include "models/protocol/packet.h"

namespace flitwise {

// One direction of a link between two dies. It loses nothing. The virtual channels take turns, and each has
// credits for a buffer at the far end.
class DieLink {
 public:
  struct Description {
    double gbyte_per_s;
    Time latency;  // of packets, and of credits
    unsigned buffer_flits;
    PacketFormat format;
    SpanKey queue_span;
    SpanKey wire_span;
  };

  DieLink(const Description& description, unsigned vcs, Clock clock)
      : own_(description),
        rate_(description.gbyte_per_s),
        clock_(clock),
        channels_(vcs, {.queue = {}, .credits = description.buffer_flits}),
        under_way_(clock, 0),
        credits_(clock, description.latency) {}

  unsigned queued_flits(Vc vc) const { return channels_[vc].queued_flits; }
  void push(Packet* packet) {
    channels_[packet->vc].queue.push(packet);
    channels_[packet->vc].queued_flits += flits_of(*packet);
    waiting_ |= bit(packet->vc);
  }
  // Flits have left the buffer at the far end.
  void release(Cycle cycle, Vc vc, unsigned flits) { credits_.push(cycle, clock_.edge(cycle), {vc, flits}); }

  // Calls leaves(packet) for each that starts in this cycle, and arrives(packet) for each that is across.
  template <class Leaves, class Arrives>
  void step(Cycle cycle, Leaves leaves, Arrives arrives) {
    while (credits_.next_due() <= cycle) {
      const Credit credit = credits_.pop();
      channels_[credit.vc].credits += credit.flits;
    }
    for (Word offered = 0; free_at_ < clock_.edge(cycle + 1) && (offered = sendable()) != 0;) {
      const Word later = offered & ~(bit(last_ + 1) - 1);
      last_ = std::countr_zero(later != 0 ? later : offered);
      Packet* const packet = channels_[last_].queue.pop();
      leaves(*packet);
      send(cycle, packet);
    }
    while (under_way_.next_due() <= cycle) arrives(under_way_.pop());
  }
  Cycle next_event() const {
    const Cycle sending = sendable() != 0 ? clock_.floor(free_at_)
                          : waiting_ != 0 ? credits_.next_due()
                                          : kNever;
    return std::min(sending, under_way_.next_due());
  }

  // For observers.
  Time busy_time(Time now) const { return busy_ - std::max<Time>(0, free_at_ - now); }
  bool lacks_credits() const { return waiting_ != 0 && sendable() == 0; }

 private:
  struct Channel {
    Fifo<Packet> queue;
    unsigned credits;
    unsigned queued_flits = 0;
  };
  struct Credit {
    Vc vc = 0;
    unsigned flits = 0;
  };

  // Of the members of a bundle, only the last came with any.
  unsigned flits_of(const Packet& packet) const { return own_.format.flits(packet.wire_bytes); }
  Word sendable() const {
    Word offered = 0;
    for_each_bit(waiting_, 0, [&](unsigned vc) {
      if (flits_of(*channels_[vc].queue.front()) <= channels_[vc].credits) offered |= bit(vc);
    });
    return offered;
  }
  void send(Cycle cycle, Packet* packet) {
    Channel& channel = channels_[packet->vc];
    packet->flits = static_cast<std::uint16_t>(flits_of(*packet));
    channel.credits -= packet->flits;
    channel.queued_flits -= packet->flits;
    if (channel.queue.empty()) waiting_ &= ~bit(packet->vc);
    const Time start = std::max(free_at_, clock_.edge(cycle));
    free_at_ = start + rate_.time_for(packet->wire_bytes);
    busy_ += free_at_ - start;
    packet->mark(own_.queue_span, start);
    packet->mark(own_.wire_span, free_at_ + own_.latency);
    under_way_.push(cycle, packet->stamp, packet);
  }

  Description own_;
  ByteRate rate_;
  Clock clock_;
  std::vector<Channel> channels_;
  Word waiting_ = 0;   // the channels with a packet
  unsigned last_ = 0;  // that sent one
  Time free_at_ = 0;
  Time busy_ = 0;  // up to then
  DelayLine<Packet*> under_way_;
  DelayLine<Credit> credits_;
};

}  // namespace flitwise
