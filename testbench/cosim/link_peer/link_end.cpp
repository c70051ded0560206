#include "testbench/cosim/link_peer/link_end.h"

#include "models/protocol/packet_pool.h"
#include "models/routing/policies.h"

namespace flitwise {

template <class Accepts>
std::optional<Vc> RandomClient::draw_channel(Accepts accepts) {
  const std::uint64_t first = random_->below(held_.size());
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (const auto vc = static_cast<Vc>((first + i) % held_.size()); accepts(vc)) return vc;
  }
  return std::nullopt;
}

std::optional<LinkPacket> RandomClient::offer(Word open) {
  if (!random_->chance(offers)) return std::nullopt;
  const std::optional<Vc> vc = draw_channel([&](Vc each) { return (open & bit(each)) != 0; });
  if (!vc) return std::nullopt;
  const auto between = [&](unsigned least, unsigned most) {
    return static_cast<std::uint16_t>(least + random_->below(most - least + 1));
  };
  return LinkPacket{*vc,
                    {.flits = between(1, plan_->most_flits),
                     .bytes = between(plan_->least_bytes, plan_->most_bytes),
                     .tag = static_cast<std::uint32_t>((*random_)())}};
}

std::optional<LinkPacket> RandomClient::release() {
  const std::optional<Vc> vc =
      draw_channel([&](Vc each) { return !held_[each].empty() && random_->chance(releases[each]); });
  if (!vc) return std::nullopt;
  const LinkPacket packet{*vc, held_[*vc].front()};
  held_[*vc].pop_front();
  return packet;
}

LinkEnd::LinkEnd(const LinkPlan& plan, PacketPool& packets, Random& random)
    : client(plan, random),
      packets_(&packets),
      profile_(plan.config,
               {.slot = Clock(from_ns(plan.slot_ns)),
                .slot_bytes = plan.config.slot_bytes,
                .propagation = plan.delay * kNanosecond},
               PacketFormat{}, plan.most_bytes, kNanosecond, spans_),
      link({"model", {&profile_}, plan.queued_packets * plan.most_flits}, calendar_, *this,
           {.policies = &built_in_policies(), .spans = &spans_, .packets = &packets, .vcs = plan.vcs}) {
  link.receiver.connect(*this);
}

Packet* LinkEnd::make_packet(const LinkPacket& packet, Time now) const {
  Packet* const made = packets_->take();
  made->stamp = now;
  made->vc = packet.vc;
  made->flits = packet.descriptor.flits;
  made->wire_bytes = packet.descriptor.bytes;
  made->tag = packet.descriptor.tag;
  return made;
}

void LinkEnd::step(Cycle cycle) {
  phy_.deliver(cycle, link.receiver);
  if (const auto held = client.release()) link.release(cycle, 0, held->vc, held->descriptor.flits);
  Word open = 0;
  for (unsigned vc = 0; vc < link.port(0).vcs; ++vc) open |= test(link.room()[vc], 0) ? bit(vc) : 0;
  if (const auto offer = client.offer(open)) {
    if (on_offer) on_offer(*offer);
    link.submit(cycle, 0, make_packet(*offer, calendar_.clock().edge(cycle)));
  }
  link.transmit(cycle);
}

bool LinkEnd::is_drained() const {
  const LinkPort& port = link.port(0);
  return client.is_empty() && port.waiting == 0 && !port.framer.busy();
}

void LinkEnd::take_down(Cycle cycle, const LinkLayer::Status& of_peer) {
  link.take_down(calendar_.clock().edge(cycle), 0, of_peer);
  wire().clear();
}

void LinkEnd::send_frame(Port /*port*/, Cycle slot, const Frame& frame) {
  Frame sent = frame;
  sent.head = sent.end = arrival(slot + frame.body.slots);
  deliver_frame(sent);
}

bool LinkEnd::send_control(Port /*port*/, Cycle slot, Control control) {
  return deliver_control(arrival(slot + 1), control);
}

void LinkEnd::receive(Cycle /*cycle*/, Packet* packet) {
  const LinkPacket arrived{packet->vc, Descriptor::of(*packet)};
  packets_->give_back(packet);
  if (on_arrival) on_arrival(arrived);
  client.hold(arrived);
}

}  // namespace flitwise
