#pragma once

#include <cstdint>

#include "models/link/control_sender.h"

namespace flitwise {

// Keeps a sender within its peer's receive buffers: by credits for each virtual channel, with or without a
// pool that they share, or by pauses.
class LinkFlowControl {
 public:
  struct Stats {
    std::uint64_t pauses = 0;
    std::uint64_t frames_refused = 0;  // for want of headroom
  };

  // What training tells the peer of one receive buffer.
  struct BufferState {
    std::uint32_t count = 0;  // as in a control
    std::uint32_t flits = 0;
  };

  explicit LinkFlowControl(const LinkContext& context) : controls(context), clock_(context.clock) {}

  // The sending side. These two are for a channel that has a packet.
  static bool can_send(const LinkPort& port, unsigned vc) {
    const LinkChannel& channel = port.channels[vc];
    return channel.credits.can_send(channel.queue.front()->flits) || shared_pool_covers(port, vc);
  }
  static void charge(LinkPort& port, Vc vc, std::uint32_t flits) {
    if (port.profile->pauses) return;
    port.probe.show<LinkEvent::Credits>(vc, port.channels[vc].credits,
                                        CreditSender::Inputs{.flits = flits, .send = true});
    port.channels[vc].credits.send(flits);
  }
  static void take(LinkPort& port, Control control) {
    port.channels[control.vc()].credits.update(control.freed());
  }
  static bool is_paused(const LinkPort& port);
  static void restart(LinkPort& port, Vc vc, BufferState of_peer);

  // The receiving side.
  [[gnu::always_inline]] void occupy(Cycle cycle, LinkPort& port, Vc vc, std::uint32_t flits) {
    const std::uint32_t held = clock_buffer(cycle, port, vc, {.arriving = flits});
    if (port.profile->pauses && held >= port.profile->pause_flits) set_pause(cycle, port, vc, true);
  }
  [[gnu::always_inline]] void release(Cycle cycle, LinkPort& port, Vc vc, std::uint32_t flits) {
    const LinkChannel& channel = port.channels[vc];
    if (channel.uncounted != 0 || flits > channel.buffer.eval().occupancy) [[unlikely]] {
      if (flits = counted_part(port, vc, flits); flits == 0) return;
    }
    const std::uint32_t held = clock_buffer(cycle, port, vc, {.leaving = flits});
    if (port.profile->pauses) {
      if (held <= port.profile->resume_flits) set_pause(cycle, port, vc, false);
    } else if (port.is_up) {
      controls.send_count(cycle, port, vc);
    }
  }
  // Under pauses: whether a frame does not fit, since the headroom was too small or a pause was lost for
  // long. Link retry then keeps the link lossless.
  [[gnu::noinline]] bool refuses(Cycle cycle, LinkPort& port, const Frame& frame);
  static bool fits(const LinkPort& port, Vc vc, std::uint32_t flits) {
    return port.channels[vc].buffer.eval().occupancy + flits <= port.profile->buffer_flits;
  }
  static BufferState state_of(const LinkPort& port, Vc vc) {
    return {ControlSender::count_of(port, vc), port.channels[vc].buffer.eval().occupancy};
  }

  const Stats& stats() const { return stats_; }

  ControlSender controls;

 private:
  // Returns what the buffer then holds.
  [[gnu::always_inline]] std::uint32_t clock_buffer(Cycle cycle, LinkPort& port, Vc vc,
                                                    CreditReceiver::Inputs in) const {
    if (port.probe.is_watched()) show_buffer(port, clock_.edge(cycle), vc, in);
    CreditReceiver& buffer = port.channels[vc].buffer;
    buffer.tick(in);
    if (buffer.eval().broken) [[unlikely]] {
      check_shared_pool(port);
    }
    return buffer.eval().occupancy;
  }
  [[gnu::noinline]] static bool shared_pool_covers(const LinkPort& port, unsigned vc);
  [[gnu::noinline]] static std::uint32_t counted_part(LinkPort& port, Vc vc, std::uint32_t flits);
  [[gnu::noinline]] static void check_shared_pool(const LinkPort& port);
  [[gnu::noinline]] void set_pause(Cycle cycle, LinkPort& port, Vc vc, bool pausing);

  Clock clock_;
  Stats stats_;
};

}  // namespace flitwise
