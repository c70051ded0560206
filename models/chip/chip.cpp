#include "models/chip/chip.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace flitwise {

std::vector<const PhyProfile*> ChipDescription::phys() const {
  std::vector<const PhyProfile*> profiles(ports.size());
  std::ranges::transform(ports, profiles.begin(), [](const PortProfile* port) { return &port->phy; });
  return profiles;
}

std::vector<const LinkProfile*> ChipDescription::links() const {
  std::vector<const LinkProfile*> profiles(ports.size());
  std::ranges::transform(ports, profiles.begin(), [](const PortProfile* port) { return &port->link; });
  return profiles;
}

Chip::Chip(ChipDescription& description, const Kind& kind, const ChipContext& context)
    : Node(description.name, kind.clock, description.ports.size()),
      phy(description.phys(), calendar(), context.seed, context.path(name()) + ".phy"),
      link({name(), description.links(), kind.queue_flits, kind.packing, kind.place}, calendar(), phy,
           context),
      router(std::move(description.routes), description.routing,
             {name(), context.path(name()) + kind.router_stream,
              static_cast<unsigned>(description.ports.size()), this},
             context) {}

void Chip::set_forwarding(Forwarding forwarding) {
  if (forwarding != Forwarding::kCutThrough) return;
  phy.receiver.deliver_heads();
  link.receiver.cut_through();
}

void Chip::set_profile(Time now, Port port, const PortProfile& profile) {
  phy.transmitter.reconfigure(port, &profile.phy);
  link.set_profile(now, port, profile.link);
}

void Chip::take_down(Time now, Port port, const LinkLayer::Status& of_peer) {
  link.take_down(now, port, of_peer);
  phy.receiver.wire(port).clear();
  router.avoid(port);
}

unsigned Chip::total_load(Port port) {
  unsigned sum = 0;
  for (Vc vc = 0; vc < link.port(port).vcs; ++vc) sum += Chip::load(port, vc);
  return sum;
}

void Chip::warm_ports() const {
  phy.transmitter.warm();
  link.warm();
}

void Chip::warm_wires(Cycle end, std::uint32_t frames) const {
  phy.transmitter.warm_wires(frames);
  link.warm_replay_buffers(frames);
  phy.receiver.warm(end, frames);
}

}  // namespace flitwise
