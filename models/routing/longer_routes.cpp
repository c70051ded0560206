// Routes that are not the shortest: by way of a third GPU, and round a fault.
#include "models/routing/router.h"

namespace flitwise {

Router::Hop Router::hop_on_any_route(Packet& packet, bool starts) {
  const LayerRule& rule = routing_.layering;
  if (packet.vc < rule.first_detour_vc()) {
    const Hop hop = planned_hop(packet, starts);
    if (hop.port != kNoPort || is_for_group(packet.kind)) return hop;
  }
  return detour_hop(packet, starts);
}

// The first chip that could forward the packet decides.
Router::Hop Router::planned_hop(Packet& packet, bool starts) {
  const LayerRule& rule = routing_.layering;
  const bool is_first = starts ? routing_.forwarding_gpu.has_value()
                               : !routing_.gpu_at.empty() && routing_.gpu_at[packet.input] == packet.src;
  if (is_first && rule.sets > 1 && packet.vc < rule.width && !packet.flags.has_via) return decide(packet);
  if (packet.flags.has_via && (is_at(packet.via) || !reaches(packet.via))) {
    packet.flags.has_via = false;
    return {choose(packet), static_cast<Vc>(rule.set_width() + (packet.vc % rule.width))};
  }
  const Port port = choose_for(packet.flags.has_via ? packet.via : packet.dst, packet);
  if (starts || port == kNoPort) return {port, packet.vc};
  const auto in_set = static_cast<Vc>(packet.vc % rule.set_width());
  return {port, static_cast<Vc>(packet.vc - in_set + rule.next_channel(in_set, packet.input, port))};
}

// UGAL (Singh, 2005) takes the longer route if its first port has less than half the load of the minimal one.
Router::Hop Router::decide(Packet& packet) {
  const Hop minimal{choose(packet), static_cast<Vc>(routing_.layering.set_width() + packet.vc)};
  const GpuId via = routing_.via.draw(packet.src, packet.dst, random_);
  if (via == packet.dst || is_at(via) || !reaches(via) || minimal.port == kNoPort) return minimal;
  const Port port = choose_for(via, packet);
  if (routing_.non_minimal == NonMinimal::kUgal &&
      loads_->total_load(minimal.port) <= (2 * loads_->total_load(port)) + routing_.ugal_threshold_flits)
    return minimal;
  packet.via = via;
  packet.flags.has_via = packet.flags.travels_alone = true;
  return {port, packet.vc};
}

// A GPU that does not forward is passed at its switch.
bool Router::is_at(GpuId via) const {
  if (routing_.forwarding_gpu) return routing_.forwarding_gpu == via;
  return reaches(via) && routing_.gpu_at[ports_to(via).front()] == via;
}

// Whatever the tables were when a packet set out, it never climbs out of the last layer, so that detours are
// free of deadlock while routes change too.
Router::Hop Router::detour_hop(Packet& packet, bool starts) {
  const LayerRule& rule = routing_.layering;
  const Hop none{kNoPort, packet.vc};
  const unsigned leg_marks = packet.marks - (packet.is_response() ? packet.request_marks : 0);
  if (rule.detour_layers == 0 || leg_marks > routing_.most_leg_marks) return none;
  packet.flags.has_via = false;
  Port port = kNoPort;
  if (const unsigned route = detours_.group_of(packet.dst); !detours_.empty())
    port = choose_among(detours_.ports(route), table_.groups() + route, packet.dst, packet);
  // The fault may have been repaired.
  if (port == kNoPort) port = choose(packet);
  if (port == kNoPort) return none;
  if (starts || packet.vc < rule.first_detour_vc())
    return {port, static_cast<Vc>(rule.first_detour_vc() + (packet.vc % rule.width))};
  const bool climbs = rule.sides[packet.input].leads_up && rule.sides[port].leads_up;
  const unsigned vc = packet.vc + (climbs ? rule.width : 0);
  return vc < rule.all_layers() * rule.width ? Hop{port, static_cast<Vc>(vc)} : none;
}

}  // namespace flitwise
