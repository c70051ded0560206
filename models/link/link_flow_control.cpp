#include "models/link/link_flow_control.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "models/base/check.h"

namespace flitwise {

// A channel draws on the pool for whatever it has in use beyond its own buffer.
bool LinkFlowControl::shared_pool_covers(const LinkPort& port, unsigned vc) {
  const std::uint32_t pool = port.profile->shared_flits;
  if (pool == 0) return false;
  std::uint32_t drawn = 0;
  for (unsigned each = 0; each < port.vcs; ++each) {
    const LinkChannel& channel = port.channels[each];
    drawn += channel.credits.excess(each == vc ? channel.queue.front()->flits : 0);
  }
  return drawn <= pool;
}

// No credit goes back for a poisoned packet, whose replay will use the credits that it came with, nor for
// flits that have yet to arrive.
std::uint32_t LinkFlowControl::counted_part(LinkPort& port, Vc vc, std::uint32_t flits) {
  LinkChannel& channel = port.channels[vc];
  const std::uint32_t uncounted = std::min(flits, channel.uncounted);
  channel.uncounted -= uncounted;
  flits -= uncounted;
  OpenPacket& open = port.open;
  if (!open.is_passed_on || open.vc != vc) return flits;
  const std::uint32_t early = std::min<std::uint32_t>(
      flits - std::min(flits, channel.buffer.eval().occupancy), open.flits - open.released);
  open.released += early;
  return flits - early;
}

void LinkFlowControl::check_shared_pool(const LinkPort& port) {
  const std::uint32_t own = port.profile->buffer_flits;
  std::uint64_t drawn = 0;
  for (const LinkChannel& channel : port.all_channels())
    drawn += std::max(channel.buffer.eval().occupancy, own) - own;
  check(drawn <= port.profile->shared_flits, "a receive buffer overflowed, or freed more than it held");
}

bool LinkFlowControl::is_paused(const LinkPort& port) {
  return std::ranges::any_of(port.all_channels(),
                             [](const LinkChannel& channel) { return channel.credits.is_paused(); });
}

void LinkFlowControl::restart(LinkPort& port, Vc vc, BufferState of_peer) {
  const CreditSender::Inputs in{.freed = of_peer.count,
                                .restart = true,
                                .sent = port.profile->pauses ? 0 : of_peer.count + of_peer.flits};
  port.probe.show<LinkEvent::Credits>(vc, port.channels[vc].credits, in);
  port.channels[vc].credits.tick(in);
}

void LinkFlowControl::set_pause(Cycle cycle, LinkPort& port, Vc vc, bool pausing) {
  if (std::exchange(port.channels[vc].pausing, pausing) == pausing) return;
  stats_.pauses += pausing ? 1 : 0;
  if (port.is_up) controls.send_count(cycle, port, vc);
}

bool LinkFlowControl::refuses(Cycle cycle, LinkPort& port, const Frame& frame) {
  std::array<std::uint32_t, kMaxVcs> arriving{};
  arriving.at(port.open.vc) = port.open.flits;
  for (const Packet* packet = frame.body.packets; packet != nullptr; packet = packet->next) {
    if (fits(port, packet->vc, arriving.at(packet->vc) += packet->flits)) continue;
    ++stats_.frames_refused;
    set_pause(cycle, port, packet->vc, true);
    return true;
  }
  return false;
}

}  // namespace flitwise
