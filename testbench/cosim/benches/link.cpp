// The link controller in lockstep with one port of the simulator's link layer.
#include <deque>

#include "models/protocol/packet_pool.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/link_plan.h"
#include "testbench/cosim/benches/link_ports.h"

namespace flitwise {
namespace {

// A port of the model can move many frames in one of its chip's cycles, so the RTL gets a cycle for each
// beat, control, release and delivery, and one for each tick of the chip's clock. Every output is compared in
// each.
class LinkFollower final : public LinkPorts {
 public:
  using LinkPorts::LinkPorts;

  void start(const LinkParameters& settings) {
    configure(settings);
    settings_ = settings;
    idle();
    went_down();
    ticked_ = 0;
  }

  void follow(Probe& port) {
    port.on<LinkEvent::TimerRan>([this](const auto& event) { timer_ran_until(event.now); });
    port.on<LinkEvent::Sender>([this](const auto& event) { sender(event.in); });
    port.on<LinkEvent::Credits>([this](const auto& event) { credits(event.vc, event.in); });
    port.on<LinkEvent::Buffer>([this](const auto& event) { buffer(event.vc, event.in); });
    port.on<LinkEvent::WentDown>([this](const auto&) { went_down(); });
    port.on<LinkEvent::Offer>([this](const auto& event) { offer(event.packet); });
    port.on<LinkEvent::Piece>([this](const auto& event) { piece(event); });
    port.on<LinkEvent::FrameRepeated>([this](const auto& event) { frame_repeated(event.sequence); });
    port.on<LinkEvent::SlotUnused>([this](const auto&) { slot_unused(); });
    port.on<LinkEvent::HeadArrived>([this](const auto& event) { arriving_.note_head(event.packet); });
    port.on<LinkEvent::FrameArrived>(
        [this](const auto& event) { frame_arrived(event.frame, event.accepted); });
    port.on<LinkEvent::ControlSent>([this](const auto& event) { control_sent(event.control); });
    port.on<LinkEvent::ControlRead>([this](const auto& event) { control_read(event.control); });
  }

  void timer_ran_until(Cycle now) {
    timer_tick.put(1);
    repeat(now - std::exchange(ticked_, now));
    idle();
  }

  void sender(const FrameSender::Inputs& in) {
    if (!in.go_back) return;
    timeout.put(1);
    slot_unused();
  }

  void credits(Vc vc, const CreditSender::Inputs& in) {
    if (!in.restart) return;
    put_retrain({vc, in.sent, in.freed});
    finish_cycle();
  }

  void buffer(Vc vc, const CreditReceiver::Inputs& in) {
    if (in.leaving == 0) return;
    release_vc.put(vc);
    release_flits.put(in.leaving);
    finish_cycle();
  }

  void went_down() {
    kept_.clear();
    building_.clear();
    kept_beats_ = 0;
    arriving_ = BeatMaker(settings_.frame_capacity);
  }

  void offer(const Packet& packet) { put_offer(packet.vc, Descriptor::of(packet)); }

  void piece(const LinkEvent::Piece& piece) {
    if (building_.empty() && kept_beats_ > size(2) - frame_beats())
      fail("the frames kept for replay need more beats than this shape has");
    Beat& beat = building_.emplace_back(
        Beat{.ends = piece.ends, .frame_bytes = piece.frame_bytes, .sequence = piece.sequence});
    require_fit(building_);
    if (piece.starting != nullptr) {
      take.set_bit(piece.starting->vc);
      leaving_ = last_beat_of(*piece.starting);
    }
    if (piece.ends) {
      beat.descriptor = leaving_.descriptor;
      beat.vc = leaving_.vc;
    }
    expect_beat(beat, piece.closes ? &building_ : nullptr, piece.starting != nullptr ? 1 : 0);
    if (!piece.closes) return;
    kept_beats_ += building_.size();
    kept_.push_back(std::exchange(building_, {}));
  }

  void frame_repeated(std::uint32_t sequence) {
    const auto& beats = kept_.at((sequence - kept_.front().front().sequence) & settings_.sequence_mask());
    for (const Beat& beat : beats) expect_beat(beat, &beat == &beats.back() ? &beats : nullptr, 0);
  }

  void slot_unused() {
    tx_ready.put(1);
    finish_cycle();
  }

  // The model has drawn the frame's fate. The RTL has to find it from the bits.
  void frame_arrived(const Frame& frame, bool accepted) {
    const std::vector<Beat> beats = accepted ? arriving_.beats_of(frame) : stand_in(frame.sequence);
    require_fit(beats);
    WireFrame wire(beats);
    if (frame.corrupted) wire.corrupt(noise());
    for (std::size_t i = 0; i < beats.size(); ++i) {
      put_beat(wire.at(i));
      corrupted.put(frame.corrupted && i + 1 == beats.size());
      finish_cycle();
    }
    for (const Beat& beat : beats) {
      if (!accepted || beat.ends == 0) return;
      deliver_valid.put(1);
      deliver_vc.put(beat.vc);
      deliver.put(beat.descriptor);
      finish_cycle(1);
    }
  }

  void control_sent(Control control) {
    tx_control_ready.put(1);
    tx_control_vc.put(control.vc());
    const WireControl wire = WireControl::of(control);
    tx_control.put(wire.word);
    tx_control_crc.put(wire.crc);
    finish_cycle();
  }

  // The model never sees a control that was lost, so now and then the RTL is given a corrupted copy first.
  void control_read(Control control) {
    if (WireControl copy = WireControl::of(control); noise().chance(0.1)) {
      copy.flip(noise().below(WireControl::kBits));
      put_control(copy);
      finish_cycle();
    }
    put_control(WireControl::of(control));
    finish_cycle();
    for (; !kept_.empty() && kept_.front().front().sequence != control.expected(); kept_.pop_front())
      kept_beats_ -= kept_.front().size();
  }

 private:
  void finish_cycle(unsigned packets = 0) {
    if (noise().chance(0.1)) scramble_ignored_inputs();
    step(packets);
    idle();
  }

  // The packets of a frame that is not accepted may be gone.
  std::vector<Beat> stand_in(std::uint32_t sequence) {
    Packet packet;
    packet.flits = 1;
    packet.wire_bytes = 1 + noise().below(std::max(1U, settings_.frame_capacity));
    packet.tag = static_cast<std::uint32_t>(noise()());
    return BeatMaker(settings_.frame_capacity).beats_of({.body = {.packets = &packet}, .sequence = sequence});
  }

  void require_fit(const std::vector<Beat>& beats) {
    if (beats.size() > frame_beats())
      fail(fmt::format("a frame has more than the {} beats that this shape takes", frame_beats()));
  }

  void expect_beat(const Beat& beat, const std::vector<Beat>* ended_frame, unsigned packets) {
    tx_ready.put(1);
    tx_valid.put(1);
    tx_beat.put(beat.words());
    tx_last.put(ended_frame != nullptr);
    tx_crc.put(ended_frame != nullptr ? crc_of(*ended_frame) : 0);
    finish_cycle(packets);
  }

  LinkParameters settings_{};
  Cycle ticked_ = 0;
  BeatMaker arriving_{0};
  Beat leaving_;  // the last of the packet in the framer
  std::vector<Beat> building_;
  std::deque<std::vector<Beat>> kept_;  // what a replay must repeat
  std::size_t kept_beats_ = 0;
};

// One way of the wire between two link layers. Each channel's packets must arrive once and in order.
class LossyWay {
 public:
  LossyWay(Random& random, double loss, LinkEnd& from, LinkEnd& to) {
    from.deliver_frame = [&, loss](Frame frame) {
      frame.corrupted = random.chance(loss);
      to.wire().post(frame);
    };
    from.deliver_control = [&, loss](Time arrival, Control control) {
      if (random.chance(loss)) return false;
      to.wire().post(arrival, control);
      return true;
    };
    from.on_offer = [this](const LinkPacket& packet) {
      under_way_.at(packet.vc).push_back(packet.descriptor.word());
    };
    to.on_arrival = [this](const LinkPacket& packet) {
      std::deque<Word>& channel = under_way_.at(packet.vc);
      check(!channel.empty() && channel.front() == packet.descriptor.word(),
            "the model has lost, repeated or reordered a packet");
      channel.pop_front();
    };
  }

  void lose_all() { under_way_ = {}; }

 private:
  std::array<std::deque<Word>, kMaxVcs> under_way_;
};

// Settings under which nothing but a directed test's own limit holds the link back.
LinkParameters roomy_settings(const LinkFollower& rtl) {
  LinkParameters settings{.vcs = rtl.size(),
                          .frame_capacity = rtl.frame_beats(),
                          .sequence_bits = kSequenceBits,
                          .replay_frames = rtl.size(1),
                          .replay_timeout = 1,
                          .buffer_flits = UINT16_MAX,
                          .shared_flits = 0,
                          .weights = {},
                          .pauses = false};
  settings.weights.fill(1);
  return settings;
}

Packet draw_small_packet(Bench& bench, unsigned bytes) {
  Packet packet;
  packet.flits = 1;
  packet.wire_bytes = bytes;
  packet.vc = bench.random.below(bench.size(0));
  packet.tag = static_cast<std::uint32_t>(bench.random());
  return packet;
}

// The model has no beat storage to run out of. A frame may begin exactly while one of the greatest length
// would fit, so after a first frame of so many beats, the others stop at or just beyond that limit, or at the
// last frame. All must still be whole.
void fill_replay_buffer(Bench& bench, LinkFollower& rtl, unsigned first_beats, unsigned later_beats) {
  rtl.start(roomy_settings(rtl));
  std::uint32_t frames = 0;
  for (unsigned kept = 0, beats = first_beats;
       kept <= rtl.size(2) - rtl.frame_beats() && frames < rtl.size(1); ++frames) {
    for (unsigned beat = 1; beat <= beats; ++beat) {
      const Packet packet = draw_small_packet(bench, rtl.frame_beats() / beats);
      rtl.offer(packet);
      rtl.piece({&packet, true, beat == beats, beat * packet.wire_bytes, frames});
    }
    kept += std::exchange(beats, later_beats);
  }
  rtl.offer(draw_small_packet(bench, 1));
  rtl.slot_unused();
  rtl.control_read({0, 1, 0, 0});
  for (std::uint32_t sequence = 0; sequence < frames; ++sequence) rtl.frame_repeated(sequence);
}

// Frames go both ways. The first that arrive are the longest, and pass through all of the receiver's storage.
void carry_counters_far(Bench& bench, LinkFollower& rtl) {
  constexpr std::uint32_t kLongFrames = 4;
  const LinkParameters settings = roomy_settings(rtl);
  rtl.start(settings);
  std::vector<Packet> packets;
  std::array<std::uint32_t, kMaxVcs> sent{};
  std::array<std::uint32_t, kMaxVcs> held{};
  for (std::uint64_t serial = 0; serial < bench.marathon() && bench.goes_on(); ++serial) {
    const auto sequence = static_cast<std::uint32_t>(serial & settings.sequence_mask());
    packets.resize(serial < kLongFrames ? rtl.frame_beats() : 1);
    for (Packet& packet : packets) {
      packet = draw_small_packet(bench, rtl.frame_beats() / packets.size());
      packet.next = &packet == &packets.back() ? nullptr : &packet + 1;
      ++held.at(packet.vc);
    }
    rtl.frame_arrived({.body = {.packets = packets.data()}, .sequence = sequence}, true);
    const Packet packet = draw_small_packet(bench, rtl.frame_beats());
    rtl.offer(packet);
    rtl.piece({&packet, true, true, packet.wire_bytes, sequence});
    ++sent.at(packet.vc);
    if (serial % std::min(rtl.size(1), 8U) != 0) continue;
    rtl.control_read({(sequence + 1) & settings.sequence_mask(), 0, sent.at(packet.vc), packet.vc});
    if (held.at(packet.vc) > UINT8_MAX)
      rtl.buffer(packet.vc, {.leaving = std::exchange(held.at(packet.vc), 0)});
  }
}

// The model never sends without credits. This peer does, and each time the client empties the channel.
void overrun_buffers(Bench& bench, LinkFollower& rtl) {
  constexpr std::uint32_t kFrames = 100;
  LinkParameters settings = roomy_settings(rtl);
  settings.buffer_flits = bench.between(1, 4);
  settings.shared_flits = bench.between(2, 8);
  rtl.start(settings);
  std::vector<std::uint32_t> held(rtl.size());
  Packet packet;
  for (std::uint32_t sequence = 0; sequence < kFrames; ++sequence) {
    packet.vc = bench.random.below(held.size());
    packet.flits = bench.between(1, 3);
    packet.wire_bytes = settings.frame_capacity;
    rtl.frame_arrived({.body = {.packets = &packet}, .sequence = sequence}, true);
    held[packet.vc] += packet.flits;
    std::uint32_t drawn = 0;
    for (const std::uint32_t flits : held) drawn += flits - std::min(flits, settings.buffer_flits);
    if (drawn <= settings.shared_flits) continue;
    rtl.overflow.put(1);
    rtl.buffer(packet.vc, {.leaving = std::exchange(held[packet.vc], 0)});
  }
}

// Two link layers talk over a lossy wire, which now and then goes down and is trained again.
void run_two_models(Bench& bench, LinkFollower& rtl) {
  const LinkPlan plan = draw_link_plan(bench, rtl.link_shape());
  const double loss = bench.random.chance(0.2) ? 0 : 0.3 * bench.rate();
  PacketPool packets(8);
  LinkEnd near(plan, packets, bench.random);
  LinkEnd far(plan, packets, bench.random);
  LossyWay out(bench.random, loss, near, far);
  LossyWay back(bench.random, loss, far, near);
  draw_rates(bench, near.client);
  draw_rates(bench, far.client);
  rtl.start(LinkParameters::of(near.link.port(0)));
  rtl.follow(near.link.probe(0));
  for (Cycle cycle = 0; bench.in_episode(); ++cycle) {
    near.step(cycle);
    far.step(cycle);
    if (!bench.random.chance(0.002)) continue;
    near.take_down(cycle + 1, far.link.status(0));
    far.take_down(cycle + 1, near.link.status(0));
    out.lose_all();
    back.lose_all();
    near.link.bring_up(0, far.link.status(0));
    far.link.bring_up(0, near.link.status(0));
  }
}

void exercise_link(Bench& bench) {
  if (bench.checks_contract()) return exercise_link_contract(bench);
  auto& rtl = bench.make<LinkFollower>();
  while (bench.next_episode()) run_two_models(bench, rtl);
  const std::uint64_t beats = rtl.size(2);
  const unsigned longest = rtl.frame_beats();
  bench.direct("peer_overruns_the_buffer", 500, [&] { overrun_buffers(bench, rtl); });
  bench.direct("replays_every_frame", 2 * std::uint64_t{rtl.size(1)},
               [&] { fill_replay_buffer(bench, rtl, 1, 1); });
  bench.direct("replays_every_beat", 2 * beats, [&] { fill_replay_buffer(bench, rtl, longest, longest); });
  bench.direct("stops_a_beat_beyond_the_limit", 2 * beats,
               [&] { fill_replay_buffer(bench, rtl, 1, longest); });
  bench.direct("sequence_passes_16_bits", 3 * bench.marathon(), [&] { carry_counters_far(bench, rtl); });
}

void place_link(Placement& at) {
  LinkLayer& link = at.fabric.link_of(at.chip);
  for (const Port port : at.ports()) {
    const LinkParameters settings = LinkParameters::of(link.port(port));
    if (settings.pauses) throw InputError("the link controller uses credits, and link.flow_control is pause");
    if (const std::string& arbiter = link.port(port).profile->arbiter; arbiter != LinkConfig().arbiter)
      throw InputError(
          fmt::format("the link controller uses weighted round robin, and link.arbiter is {}", arbiter));
    // Fixed frames are taken to hold 64 packets on average, and at most 512.
    const unsigned beats = settings.frame_capacity == Framer::kOnePacket
                               ? 2 * settings.replay_frames
                               : std::max(4096U, 64 * settings.replay_frames);
    auto* const rtl = at.make<LinkFollower>(
        fmt::format(".{}", port), Placement::Need::at_least({settings.vcs, settings.replay_frames, beats}));
    if (rtl == nullptr) continue;
    rtl->start(settings);
    rtl->follow(link.probe(port));
  }
}

}  // namespace

Block link_block() {
  return {.name = "link",
          .summary = "Link controller: framing, CRC, replay and credits",
          .sizes = "<channels>x<frames>x<beats>",
          .where = "every port",
          .exercise = exercise_link,
          .place = place_link,
          .contract = Contract::kScoreboard,
          .least_contract_cycles = 200'000};
}

}  // namespace flitwise
