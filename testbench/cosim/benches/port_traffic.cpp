#include "testbench/cosim/benches/port_traffic.h"

#include <fmt/format.h>

#include <numeric>

#include "models/phy/frame_check.h"
#include "testbench/cosim/benches/port_settings.h"

namespace flitwise {
namespace {

constexpr int kHeaderBytes = 2 * kFlitBytes;
constexpr int kCodewordLatency = 80;
constexpr unsigned kMostQueueFlits = 32;
constexpr PacketFormat kPortFormat{kFlitBytes,   kFlitBytes,   kHeaderBytes,
                                   kHeaderBytes, kHeaderBytes, kHeaderBytes};

PortProfile draw_port_profile(PortScene& scene, PortScene::Kind kind) {
  const bool is_clean = kind == PortScene::Kind::kClean;
  Bench& bench = *scene.bench;
  const auto between = [&](std::uint64_t least, std::uint64_t most) {
    return static_cast<int>(bench.between(least, std::max(least, most)));
  };
  PortConfig port{.phy = {.lanes = kPortLanes,
                          .lane_gbit_per_s = 8.0 * kFlitBytes / kPortLanes,
                          .serdes_ns = static_cast<double>(scene.cable),
                          .fec = Fec::kRs544,
                          .fec_processing_ns = kCodewordLatency,
                          .bit_true = true},
                  .link = {}};
  LinkConfig& link = port.link;
  link.slot_bytes = kFlitBytes;
  link.control_bytes = 4;
  const unsigned most_flits = bench.size(1) - kPortMaxFlits;
  const auto longest = static_cast<int>(scene.longest_flits);
  link.buffer_flits =
      between(2 * longest + 1, bench.random.chance(0.7) ? std::min(most_flits, 100U) : most_flits);
  if (bench.random.chance(0.2)) link.buffer_flits = static_cast<int>(most_flits);
  link.sequence_bits = between(6, bench.random.chance(0.5) ? 7 : 24);
  int frames = std::min<int>(between(bench.size(2) / 2, 2 * bench.size(2)), static_cast<int>(bench.size(2)));
  frames = std::min(frames, (1 << (link.sequence_bits - 1)) - 1);
  if (bench.random.chance(0.4)) {
    link.flow_control = FlowControl::kPause;
    // The ACK of the frame that crosses the level brings the pause, so no more than a window can follow.
    if (is_clean) frames = std::min(frames, (link.buffer_flits - 1) / longest);
    link.headroom_flits = is_clean ? frames * longest : between(longest, link.buffer_flits - 1);
  }
  link.replay_frames = frames;
  link.replay_timeout_ns = is_clean ? UINT16_MAX : between(scene.round_trip / 2, 2 * scene.round_trip);
  link.max_replays = UINT8_MAX - 1;
  link.control_interval_ns = bench.random.chance(0.2) ? 0 : between(1, 70);
  link.training_ns = between(scene.round_trip, scene.round_trip + 40);
  if (kind == PortScene::Kind::kCramped || kind == PortScene::Kind::kRoomy) {
    const bool is_roomy = kind == PortScene::Kind::kRoomy;
    link.flow_control = is_roomy ? FlowControl::kCredit : FlowControl::kPause;
    link.buffer_flits = is_roomy ? static_cast<int>(most_flits) : (2 * longest) + 1;
    link.headroom_flits = longest;
    link.sequence_bits = 24;
    link.replay_frames = static_cast<int>(bench.size(2));
    link.replay_timeout_ns = scene.round_trip + (is_roomy ? scene.vcs * most_flits : 0);
    link.max_replays = is_roomy ? link.max_replays : 4;
  }
  return port_profile(port, kPortFormat, longest * static_cast<int>(kFlitBytes), kNanosecond, scene.spans);
}

// Without the bytes that the port fills in.
bool has_same_packet(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b, std::size_t trailer) {
  return a.size() == b.size() && kFlitsField.of(a) == kFlitsField.of(b) &&
         std::equal(a.begin() + kChannelField.first, a.end() - std::ssize(a.last(trailer)),
                    b.begin() + kChannelField.first);
}

}  // namespace

PortScene::PortScene(Bench& its_bench, Kind kind, unsigned fewest_lanes)
    : bench(&its_bench),
      vcs(bench->size(0)),
      longest_flits(kind != Kind::kCramped && (kind == Kind::kRoomy || bench->random.chance(0.6))
                        ? kPortMaxFlits
                        : bench->between(2, 6)),
      queue_flits(bench->random.chance(0.5) ? kMostQueueFlits : bench->between(1, kMostQueueFlits)),
      cuts_through(bench->size(3) == 1 && bench->random.chance(0.8)),
      cable(static_cast<Cycle>(bench->between(1, 40))),
      slack(bench->checks_contract() ? kMaxLatency : 0),
      round_trip(2 * (cable + slack + kCodewordLatency + (2 * kCodewordSlots * kPortLanes / fewest_lanes))),
      packets(8, kPortMaxFlits * kFlitBytes),
      profile(draw_port_profile(*this, kind)) {}

PortPins::PortPins(Setup setup) : Lockstep(std::move(setup)) {
  const std::array<std::pair<const char*, unsigned>, 9> shared{{{"pauses_i", 1},
                                                                {"buffer_flits_i", 16},
                                                                {"pause_flits_i", 16},
                                                                {"resume_flits_i", 16},
                                                                {"sequence_mask_i", 24},
                                                                {"replay_frames_i", std::bit_width(size(2))},
                                                                {"replay_timeout_i", 16},
                                                                {"control_interval_i", 16},
                                                                {"training_i", 24}}};
  for (const auto& [name, bits] : shared) settings_.push_back(&setting(name, bits));
}

void PortPins::configure(const PortScene& scene) {
  for (const auto& [pin, value] : port_settings(scene.profile.link))
    (*std::ranges::find(settings_, pin, &RtlSignal::name))->put(value);
  queue_flits_.put(scene.queue_flits);
  cut_through_.put(scene.cuts_through);
  lanes.put(kPortLanes);
  idle();
}

WireBeat PortPins::sent() const {
  WireBeat beat{.valid = wire_valid.get() != 0, .first = wire_first.get() != 0};
  std::ranges::copy(std::as_const(wire_symbols).bits(), beat.bits.begin());
  return beat;
}

void PortPins::receive(const WireBeat& beat) {
  valid_in_.put(beat.valid);
  first_in_.put(beat.valid ? Word{beat.first} : noise()());
  symbols_in_.put(beat.valid ? beat.bits : std::array{noise()(), noise()(), noise()()});
}

PortTraffic::PortTraffic(PortScene& scene, PortPins& from, PortPins& to, double poisoned_share)
    : scene_(&scene), from_(&from), to_(&to), poisoned_share_(poisoned_share), channels_(scene.vcs) {}

// The bytes that the port fills in are noise.
void PortTraffic::start_packet(Vc vc) {
  Bench& bench = *scene_->bench;
  Packet* const packet = scene_->packets.take();
  packet->vc = vc;
  packet->kind = packet->is_response() ? OpKind::kLoad : OpKind::kStore;
  packet->flags = {.has_data = true, .has_bytes = true, .poisoned = bench.random.chance(poisoned_share_)};
  packet->src = static_cast<GpuId>(bench.random());
  packet->dst = static_cast<GpuId>(bench.random());
  packet->tag = packet->serial = static_cast<std::uint32_t>(packet->address = bench.random());
  packet->flits = static_cast<std::uint16_t>(bench.between(2, scene_->longest_flits));
  packet->wire_bytes = packet->flits * kFlitBytes;
  packet->bytes = packet->wire_bytes - kPayloadStart - kTrailerBytes;
  for (std::byte& byte : packet->payload()) byte = static_cast<std::byte>(bench.random());

  Bytes bytes =
      encode_frame({.body = {.packets = packet, .slots = packet->flits}}, packet->wire_bytes - kCrcBytes);
  for (int i = 0; i < kCrcBytes; ++i) bytes.push_back(static_cast<std::uint8_t>(bench.random()));
  kTypeField.put(bytes, bench.random());
  kSequenceField.put(bytes, bench.random());
  Channel& channel = channels_[vc];
  channel.to_send = bytes;
  channel.under_way.push_back({.bytes = std::move(bytes)});
  on_head ? on_head(packet) : scene_->packets.give_back(packet);
}

void PortTraffic::drive() {
  Bench& bench = *scene_->bench;
  for (Vc vc = 0; Channel & channel : channels_) {
    if (!has_stepped_ || bench.random.chance(0.002)) {
      channel.offers = bench.rate() / 2;
      channel.takes = bench.random.chance(0.5) ? 1 : std::max(0.05, bench.rate());
    }
    const double offers = mode == Mode::kRandom ? channel.offers : mode == Mode::kDraining ? 0 : 1;
    if (channel.to_send.empty() && from_->tx_room.get(vc) != 0 && bench.random.chance(offers))
      start_packet(vc);
    from_->tx_valid.put(!channel.to_send.empty(), vc);
    from_->tx_last.put(channel.to_send.empty() ? bench.random() : Word{channel.to_send.size() == kFlitBytes},
                       vc);
    if (!channel.to_send.empty()) from_->tx_data.put_bytes(channel.to_send, vc);
    to_->rx_ready.put(mode == Mode::kRandom ? bench.random.chance(channel.takes) : mode != Mode::kFilling,
                      vc);
    ++vc;
  }
}

void PortTraffic::check_queue(Vc vc) {
  Channel& channel = channels_[vc];
  if (from_->tx_left.get(vc) != 0) {
    require_rule(!channel.queued.empty(), "reports_its_queues",
                 "a head has left the empty queue of channel {}", vc);
    channel.queued.pop_front();
    const auto next = std::ranges::find(channel.under_way, false, &Sent::has_left);
    if (next != channel.under_way.end()) next->has_left = true;
  }
  const unsigned queued = std::accumulate(channel.queued.begin(), channel.queued.end(), 0U);
  const bool is_right = !has_stepped_ || (from_->tx_room.get(vc) != 0) == (queued < scene_->queue_flits);
  channel.wrong_room = is_right ? 0 : channel.wrong_room + 1;
  require_rule(channel.wrong_room <= scene_->slack, "reports_its_queues",
               "tx_room_o[{}] is wrong with {} of {} flits queued", vc, queued, scene_->queue_flits);
  if (channel.to_send.empty()) return;
  if (channel.to_send.size() == channel.under_way.back().bytes.size())
    channel.queued.push_back(channel.to_send.size() / kFlitBytes);
  channel.to_send.erase(channel.to_send.begin(), channel.to_send.begin() + kFlitBytes);
}

// A packet that the receiver has poisoned has no CRC, and its replay is still to come.
void PortTraffic::check_arrival(Vc vc, bool is_marked) {
  Channel& channel = channels_[vc];
  const Bytes& bytes = channel.received;
  require_rule(is_marked == (bytes[bytes.size() - kTrailerBytes] == 1), "marks_a_poisoned_packet",
               "rx_poisoned_o differs from the packet's byte");
  const bool is_whole = has_right_crc(bytes);
  require_rule(is_whole || (is_marked && scene_->cuts_through), "marks_a_poisoned_packet",
               "a packet that is not poisoned has a wrong CRC");
  if (!is_whole && scene_->may_slip) return;
  auto sent = channel.under_way.begin();
  for (; sent != channel.under_way.end(); ++sent) {
    if (has_same_packet(sent->bytes, bytes, is_whole ? kCrcBytes : bytes.size() - kFlitBytes)) break;
    require_rule(sent->may_be_lost, "delivers_once_and_in_order",
                 "channel {} has lost, changed or reordered a packet", vc);
  }
  require_rule(sent != channel.under_way.end(), "delivers_once_and_in_order",
               "channel {} has repeated or changed a packet", vc);
  if (is_whole) channel.under_way.erase(channel.under_way.begin(), sent + 1);
}

void PortTraffic::take_word(Vc vc) {
  Bytes& received = channels_[vc].received;
  require_rule(to_->rx_valid.get(vc) != 0 || received.empty(), "delivers_without_a_gap",
               "a packet of channel {} has run dry", vc);
  if (to_->rx_valid.get(vc) == 0 || to_->rx_ready.get(vc) == 0) return;
  const std::span<const std::uint8_t> word = to_->rx_data.bytes(vc);
  received.insert(received.end(), word.begin(), word.end());
  const std::size_t flits = kFlitsField.of(received);
  require_rule(flits >= 2 && (to_->rx_last.get(vc) != 0) == (received.size() >= flits * kFlitBytes),
               "ends_a_packet_at_its_length", "rx_last_o[{}] is {}", vc, to_->rx_last.get(vc));
  if (to_->rx_last.get(vc) == 0) {
    require_rule(to_->rx_poisoned.get(vc) == 0, "marks_a_poisoned_packet",
                 "rx_poisoned_o comes before the packet's end");
    return;
  }
  received.resize(flits * kFlitBytes);
  check_arrival(vc, to_->rx_poisoned.get(vc) != 0);
  received.clear();
  to_->count_transfers(flits);
  if (on_taken) on_taken(vc, flits);
}

void PortTraffic::observe() {
  for (Vc vc = 0; vc < static_cast<Vc>(channels_.size()); ++vc) {
    check_queue(vc);
    take_word(vc);
  }
  has_stepped_ = true;
}

void PortTraffic::excuse_losses() {
  for (Channel& channel : channels_) {
    for (Sent& sent : channel.under_way) sent.may_be_lost = sent.may_be_lost || sent.has_left;
  }
}

bool PortTraffic::is_drained() const {
  return std::ranges::all_of(channels_, [](const Channel& channel) {
    return channel.to_send.empty() && channel.queued.empty() && channel.received.empty() &&
           std::ranges::all_of(channel.under_way, &Sent::may_be_lost);
  });
}

void PortTraffic::check_credits() const {
  for (Vc vc = 0; const Channel& channel : channels_) {
    std::size_t left = 0;
    for (const Sent& sent : channel.under_way)
      left += sent.has_left && !sent.may_be_lost ? sent.bytes.size() : 0;
    const Word held = to_->rx_flits.get(vc);
    const unsigned buffer = scene_->profile.link.buffer_flits;
    require_rule(
        held == left / kFlitBytes && !channel.queued.empty() && held + channel.queued.front() > buffer,
        "conserves_credits", "channel {} has sent {} flits to a buffer of {}, which holds {}", vc,
        left / kFlitBytes, buffer, held);
    ++vc;
  }
}

std::size_t PortTraffic::frames_out() const {
  std::size_t frames = 0;
  for (const Channel& channel : channels_)
    frames += std::ranges::count_if(channel.under_way,
                                    [](const Sent& sent) { return sent.has_left && !sent.may_be_lost; });
  return frames;
}

}  // namespace flitwise
