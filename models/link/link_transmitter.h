#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/link/link_flow_control.h"
#include "models/link/packer.h"
#include "models/link/wire_use.h"

namespace flitwise {

// Queues packets by virtual channel, lays them into frames, and replays what is not acknowledged.
class LinkTransmitter {
 public:
  struct Stats {
    std::uint64_t frames_sent = 0;  // replays included
    std::uint64_t frames_replayed = 0;
    std::uint64_t replay_timeouts = 0;
    Wide credit_stall = 0;  // summed over ports: the wire was free, and no waiting packet had credits
  };

  // A queue has room while it holds fewer than `queue_flits`. The packer may be null.
  LinkTransmitter(const LinkContext& context, ControlSender& controls, Packer* packer, unsigned queue_flits,
                  LossReporter losses);

  void submit(Cycle cycle, LinkPort& port, Packet* packet);
  const BitMatrix& room() const { return room_; }

  // Fills the slots that start before the next edge.
  void transmit(Cycle cycle) {
    if (cycle >= timer_check_) check_timers(cycle);
    if (link_.calendar->transmit.due(cycle)) transmit_due(cycle);
  }
  Cycle next_event(Cycle cycle) const {
    return std::min(link_.calendar->transmit.next_after(cycle), timer_check_);
  }
  // Brings a port's ACKs, credits and timer up to date.
  void catch_up(Cycle cycle, LinkPort& port) const;

  // Discards all but the frames that the peer has accepted, and starts afresh.
  void take_down(Time now, LinkPort& port, std::uint32_t peer_accepted);

  std::uint64_t frames_sent() const { return stats_.frames_sent; }
  const WireUse& use(Port port) const { return uses_[port]; }
  // Stalls that still last are counted up to `now`.
  Stats stats(Time now) const;

 private:
  void enqueue(Cycle cycle, LinkPort& port, Vc vc, Packer::Packed packed);
  [[gnu::noinline]] void pack(Cycle cycle, LinkPort& port, Packet* packet);
  [[gnu::cold, gnu::noinline]] void show_queued(Cycle cycle, const LinkPort& port, Vc vc, bool is_new) const;
  void read_controls(Cycle cycle, LinkPort& port) const;
  void check_timers(Cycle cycle);
  void transmit_due(Cycle cycle);
  void serve(Cycle cycle, LinkPort& port);
  static Word with_credits(const LinkPort& port);
  [[gnu::cold, gnu::noinline]] void show_offers(const LinkPort& port) const;
  Packet* take_packet(LinkPort& port);
  bool fill_frame(Cycle cycle, LinkPort& port, Cycle slot, FrameBody& body);
  bool send_new_frame(Cycle cycle, LinkPort& port, Cycle slot);
  void occupy_wire(LinkPort& port, Cycle slot, Cycle count) const;
  void send(LinkPort& port, Cycle slot, const Frame& frame);
  [[gnu::noinline]] bool send_controls(Cycle cycle, LinkPort& port, Cycle slot);
  [[gnu::noinline]] void send_old_frame(Cycle cycle, LinkPort& port, Cycle slot);
  [[gnu::noinline]] void wait_to_send(Cycle cycle, LinkPort& port);
  [[gnu::noinline]] void end_stall(Time now, LinkPort& port);
  void discard_unsent(Cycle cycle, LinkPort& port, std::uint32_t peer_accepted);

  LinkContext link_;
  Cycle timer_check_ = kNever;  // no replay timer expires earlier
  Packer* packer_;
  unsigned queue_flits_;
  BitMatrix room_;
  Mask timed_;  // ports whose replay timer may be running
  Stats stats_;
  ControlSender* controls_;
  LossReporter losses_;
  // By port.
  std::vector<WireUse> uses_;
  std::vector<Time> stalled_since_;
};

}  // namespace flitwise
