#include "testbench/cosim/benches/link_end.h"

#include <fmt/format.h>
#include "models/routing/policies.h"

namespace flitwise {

LinkScene::LinkScene(Bench& its_bench, const LinkPorts& rtl, bool for_peer)
    : bench(&its_bench),
      vcs(bench->random.chance(0.7) ? rtl.size() : bench->between(1, rtl.size())),
      loss_(bench->random.chance(0.2) ? 0 : 0.3 * bench->rate()) {
  const auto small_or_any = [&](std::uint64_t least, std::uint64_t small, std::uint64_t most) {
    return static_cast<int>(bench->between(least, bench->random.chance(0.75) ? small : most));
  };
  LinkConfig config;
  config.framing = bench->random.chance(0.6) ? Framing::kFixed : Framing::kPacket;
  config.slot_bytes = config.frame_bytes = small_or_any(4, 24, 16384);
  const bool is_fixed = config.framing == Framing::kFixed;
  // A frame has a beat for each whole packet, and for a piece at each end.
  const unsigned beats = is_fixed ? bench->between(3, std::min(16U, rtl.frame_beats())) : 1;
  least_bytes_ = is_fixed ? ceil_div<unsigned>(config.frame_bytes, beats - 2) : 0;
  most_bytes_ =
      bench->between(least_bytes_, bench->random.chance(0.5) ? least_bytes_ + 2 : 3 * config.frame_bytes);
  most_flits_ = small_or_any(1, 6, UINT16_MAX);
  config.buffer_flits = most_flits_ * small_or_any(1, 4, 15);
  if (bench->random.chance(0.5)) config.shared_flits = most_flits_ * small_or_any(1, 3, 15);
  config.vc_weights.resize(vcs);
  for (int& weight : config.vc_weights) weight = small_or_any(1, 3, UINT8_MAX);
  config.sequence_bits = small_or_any(2, 6, kSequenceBits);
  const unsigned storable = for_peer ? rtl.size(1) : (rtl.size(2) - rtl.frame_beats()) / beats;
  const unsigned most_frames =
      std::min<unsigned>({rtl.size(1), storable, (1U << (config.sequence_bits - 1)) - 1});
  config.replay_frames = bench->random.chance(0.6) ? most_frames : bench->between(1, most_frames);
  config.replay_timeout_ns = small_or_any(1, 150, 600);
  if (!is_fixed && bench->random.chance(0.3)) config.control_bytes = small_or_any(1, 8, 64);
  if (bench->random.chance(0.3)) config.control_interval_ns = small_or_any(1, 10, 40);

  const double slot_ns = for_peer ? 3.0 * beats : 0.3 + (2 * bench->random.uniform());
  const WireTiming timing{.slot = Clock(from_ns(slot_ns)),
                          .slot_bytes = config.slot_bytes,
                          .propagation = from_ns(small_or_any(2, 10, 60))};
  profile.emplace(config, timing, PacketFormat{}, most_bytes_, kNanosecond, spans);
}

Descriptor LinkScene::draw_packet() const {
  return {.flits = static_cast<std::uint16_t>(bench->between(1, most_flits_)),
          .bytes = static_cast<std::uint16_t>(bench->between(least_bytes_, most_bytes_)),
          .tag = static_cast<std::uint32_t>(bench->random())};
}

LinkTraffic::LinkTraffic(const LinkScene& scene) : scene_(&scene), offers_(scene.bench->rate()) {
  for (unsigned vc = 0; vc < scene.vcs; ++vc) channels_.push_back({{}, {}, scene.bench->rate()});
}

std::optional<LinkTraffic::Held> LinkTraffic::offer() {
  constexpr std::size_t kMostUnderWay = 100;
  Random& random = scene_->bench->random;
  const auto vc = static_cast<Vc>(random.below(channels_.size()));
  auto& under_way = channels_[vc].under_way;
  if (scene_->draining || under_way.size() == kMostUnderWay || !random.chance(offers_)) return std::nullopt;
  return Held{vc, under_way.emplace_back(scene_->draw_packet())};
}

std::optional<LinkTraffic::Held> LinkTraffic::release() {
  Random& random = scene_->bench->random;
  const auto vc = static_cast<Vc>(random.below(channels_.size()));
  Channel& channel = channels_[vc];
  if (channel.held.empty() || !(scene_->draining || random.chance(channel.releases))) return std::nullopt;
  const Held held{vc, channel.held.front()};
  channel.held.pop_front();
  return held;
}

void LinkTraffic::arrive(Word vc, Word descriptor) {
  if (vc >= channels_.size() || channels_[vc].under_way.empty())
    throw CheckFailure(
        fmt::format("the packet {:#x} arrived on channel {}, where none was under way", descriptor, vc));
  Channel& channel = channels_[vc];
  if (const Word next = channel.under_way.front().word(); next != descriptor)
    throw CheckFailure(
        fmt::format("the packet {:#x} arrived on channel {}, where {:#x} was next", descriptor, vc, next));
  channel.held.push_back(channel.under_way.front());
  channel.under_way.pop_front();
}

void LinkTraffic::lose_all() {
  for (Channel& channel : channels_) channel.under_way.clear();
}

bool LinkTraffic::is_over() const {
  return std::ranges::all_of(
      channels_, [](const Channel& channel) { return channel.under_way.empty() && channel.held.empty(); });
}

LinkEnd::LinkEnd(const char* name, LinkScene& scene, LinkTraffic& outbound_traffic,
                 LinkTraffic& inbound_traffic)
    : link({name, {&*scene.profile}, UINT32_MAX}, calendar, *this,
           {.policies = &built_in_policies(),
            .spans = &scene.spans,
            .packets = &scene.packets,
            .vcs = scene.vcs}),
      scene_(&scene),
      outbound_(&outbound_traffic),
      inbound_(&inbound_traffic) {
  link.receiver.connect(*this);
}

Packet* LinkEnd::make_packet(Vc vc, Descriptor descriptor, Time now) const {
  Packet* const packet = scene_->packets.take();
  packet->stamp = now;
  packet->vc = vc;
  packet->flits = descriptor.flits;
  packet->wire_bytes = descriptor.bytes;
  packet->tag = descriptor.tag;
  return packet;
}

void LinkEnd::step(Cycle cycle) {
  phy.deliver(cycle, link.receiver);
  if (const auto held = inbound_->release()) link.release(cycle, 0, held->vc, held->packet.flits);
  if (const auto offer = outbound_->offer())
    link.submit(cycle, 0, make_packet(offer->vc, offer->packet, calendar.clock().edge(cycle)));
  link.transmit(cycle);
}

void LinkEnd::take_down(Cycle cycle, const LinkEnd& peer) {
  link.take_down(calendar.clock().edge(cycle), 0, peer.link.status(0));
  wire().clear();
}

Time LinkEnd::arrival(Cycle end_slot) const {
  return scene_->profile->timing.slot.edge(end_slot) + scene_->profile->timing.latency();
}

void LinkEnd::send_frame(Port /*port*/, Cycle slot, const Frame& frame) {
  Frame sent = frame;
  sent.corrupted = scene_->loses();
  sent.head = sent.end = arrival(slot + frame.body.slots);
  deliver_frame(sent);
}

bool LinkEnd::send_control(Port /*port*/, Cycle slot, Control control) {
  const bool lost = scene_->loses();
  deliver_control(arrival(slot + 1), control, lost);
  return !lost;
}

void LinkEnd::receive(Cycle /*cycle*/, Packet* packet) {
  inbound_->arrive(packet->vc, Descriptor::of(*packet).word());
  scene_->packets.give_back(packet);
}

}  // namespace flitwise
