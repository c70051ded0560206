// The link controller in lockstep with one port of the simulator's link layer.
#include <deque>

#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/link_end.h"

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
    retrain.put(1);
    retrain_vc.put(vc);
    retrain_sent.put(in.sent);
    retrain_freed.put(in.freed);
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
    arriving_ = {};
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
    const auto& beats =
        *std::ranges::find(kept_, sequence, [](const auto& each) { return each.front().sequence; });
    for (const Beat& beat : beats) expect_beat(beat, &beat == &beats.back() ? &beats : nullptr, 0);
  }

  void slot_unused() {
    tx_ready.put(1);
    finish_cycle();
  }

  // The model has drawn the frame's fate. The RTL has to find it from the bits.
  void frame_arrived(const Frame& frame, bool accepted) {
    std::vector<Beat> beats = accepted ? arriving_.beats_of(frame) : std::vector<Beat>(1 + noise().below(2));
    if (!accepted)
      std::ranges::generate(
          beats, [&] { return Beat{.descriptor = noise()(), .ends = 1, .sequence = frame.sequence}; });
    require_fit(beats);
    Burst burst(beats);
    if (frame.corrupted) burst.corrupt(noise());
    for (std::size_t i = 0; i < beats.size(); ++i) {
      put_beat(burst, i);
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
    const Burst burst(control);
    tx_control.put(burst.words(0));
    tx_control_crc.put(burst.crc());
    finish_cycle();
  }

  // The model never sees a control that was lost, so now and then the RTL is given a corrupted copy first.
  void control_read(Control control) {
    if (Burst copy(control); noise().chance(0.1)) {
      copy.corrupt(noise());
      put_control(copy);
      finish_cycle();
    }
    put_control(Burst(control));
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

  void scramble_ignored_inputs() {
    const auto scramble = [&](RtlSignal& signal, unsigned row = 0) {
      signal.put(std::array{noise()(), noise()()}, row);
    };
    for (unsigned vc = 0; vc < size(); ++vc) {
      if (!offer_valid.bit_at(vc)) scramble(offers, vc);
    }
    if (retrain.get() == 0) {
      for (RtlSignal* const signal : {&retrain_vc, &retrain_sent, &retrain_freed}) scramble(*signal);
    }
    if (rx_valid.get() == 0) {
      for (RtlSignal* const signal : {&rx_last, &rx_beat, &rx_crc}) scramble(*signal);
    }
    if (rx_control_valid.get() == 0) {
      put_control(Burst(std::bit_cast<Control>(noise()())));
      rx_control_valid.clear();
    }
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
    tx_crc.put(ended_frame != nullptr ? Burst(*ended_frame).crc() : 0);
    finish_cycle(packets);
  }

  Cycle ticked_ = 0;
  BeatMaker arriving_;
  Beat leaving_;  // the last of the packet in the framer
  std::vector<Beat> building_;
  std::deque<std::vector<Beat>> kept_;  // what a replay must repeat
  std::size_t kept_beats_ = 0;
};

void lead_wire(LinkEnd& from, LinkEnd& to) {
  from.deliver_frame = [&to](const Frame& frame) { to.wire().post(frame); };
  from.deliver_control = [&to](Time arrival, Control control, bool lost) {
    if (!lost) to.wire().post(arrival, control);
  };
}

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

// The model has no beat storage to run out of. A frame may begin exactly while one of the greatest length
// would fit, so after a first frame of this many beats, full ones stop at or just beyond that limit. The
// oldest frame must still be whole.
void fill_beat_storage(LinkFollower& rtl, unsigned first_beats) {
  rtl.start(roomy_settings(rtl));
  rtl.reset();
  const unsigned capacity = rtl.frame_beats();
  Packet packet;
  packet.flits = 1;
  unsigned beats = first_beats;
  for (unsigned kept = 0, sequence = 0; kept <= rtl.size(2) - capacity; ++sequence) {
    packet.wire_bytes = capacity / beats;
    for (unsigned beat = 1; beat <= beats; ++beat) {
      rtl.offer(packet);
      rtl.piece({&packet, true, beat == beats, beat * packet.wire_bytes, sequence});
    }
    kept += std::exchange(beats, capacity);
  }
  rtl.offer(packet);
  rtl.slot_unused();
  rtl.control_read({0, 1, 0, 0});
  rtl.frame_repeated(0);
}

// The model never sends without credits. This peer does, and each time the client empties the channel.
void overrun_buffers(Bench& bench, LinkFollower& rtl) {
  constexpr std::uint32_t kFrames = 100;
  LinkParameters settings = roomy_settings(rtl);
  settings.buffer_flits = bench.between(1, 4);
  settings.shared_flits = bench.between(2, 8);
  rtl.start(settings);
  rtl.reset();
  std::vector<std::uint32_t> held(rtl.size());
  Packet packet;
  for (std::uint32_t sequence = 0; sequence < kFrames; ++sequence) {
    packet.vc = bench.random.below(held.size());
    packet.flits = bench.between(1, 3);
    rtl.frame_arrived({.body = {.packets = &packet}, .sequence = sequence}, true);
    held[packet.vc] += packet.flits;
    std::uint32_t drawn = 0;
    for (const std::uint32_t flits : held) drawn += flits - std::min(flits, settings.buffer_flits);
    if (drawn <= settings.shared_flits) continue;
    rtl.overflow.put(1);
    rtl.buffer(packet.vc, {.leaving = std::exchange(held[packet.vc], 0)});
  }
}

// Left out where it would take most of the run.
void reach_link_limits(Bench& bench, LinkFollower& rtl) {
  constexpr std::uint64_t kShortestRun = 2000;
  constexpr unsigned kMostBeatsToFill = 512;
  if (bench.cycles() < kShortestRun) return;
  overrun_buffers(bench, rtl);
  if (rtl.size(2) > kMostBeatsToFill || rtl.size(1) <= rtl.size(2) / rtl.frame_beats()) return;
  fill_beat_storage(rtl, 1);
  fill_beat_storage(rtl, rtl.frame_beats());
}

// Two link layers talk over a lossy wire, which now and then goes down and is trained again.
void exercise_link(Bench& bench) {
  auto& rtl = bench.make<LinkFollower>();
  reach_link_limits(bench, rtl);
  while (bench.next_episode()) {
    LinkScene scene(bench, rtl, false);
    LinkTraffic out(scene);
    LinkTraffic back(scene);
    LinkEnd near("near", scene, out, back);
    LinkEnd far("far", scene, back, out);
    lead_wire(near, far);
    lead_wire(far, near);
    rtl.start(LinkParameters::of(near.link.port(0)));
    rtl.follow(near.link.probe(0));
    for (Cycle cycle = 0; bench.in_episode(); ++cycle) {
      near.step(cycle);
      far.step(cycle);
      if (!bench.random.chance(0.002)) continue;
      near.take_down(cycle + 1, far);
      far.take_down(cycle + 1, near);
      out.lose_all();
      back.lose_all();
      near.link.bring_up(0, far.link.status(0));
      far.link.bring_up(0, near.link.status(0));
    }
  }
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
  return {"link",
          "Link controller: framing, CRC, replay and credits",
          "<channels>x<frames>x<beats>",
          "every port",
          exercise_link,
          place_link};
}

}  // namespace flitwise
