#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/link_wire.h"

namespace flitwise {
namespace {

// A frame's body is its serial number.
class ReplaySenderFollower final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void configure(unsigned sequence_bits, std::uint32_t depth, Cycle timeout) {
    sequence_mask_.put(bit(sequence_bits) - 1);
    depth_.put(depth);
    timeout_.put(timeout_for_rtl(timeout));
    ticked_ = 0;
  }

  void follow(Probe& port) {
    port.on<LinkEvent::Sender>([this](const auto& event) { sender(event.twin, event.in, event.lag); });
    port.on<LinkEvent::TimerRan>(
        [this](const auto& event) { timer_ran_until(event.now, event.twin, event.lag); });
    port.on<LinkEvent::WentDown>([this](const auto&) { reset(); });
  }

  void sender(const FrameSender& twin, const FrameSender::Inputs& in, Cycle lag) {
    load(twin, in, lag);
    step(in.push || in.resend ? 1 : 0);
  }

  // In every tick that the twin skips, the RTL must show what next_event() foretells.
  void timer_ran_until(Cycle now, const FrameSender& twin, Cycle lag) {
    const Cycle ticks = now - std::exchange(ticked_, now);
    if (ticks == 0) return;
    load(twin, {.timer_tick = true}, lag - 1);
    repeat(ticks);
  }

 private:
  void load(const FrameSender& twin, const FrameSender::Inputs& in, Cycle lag) {
    push_.put(in.push);
    body_.put(in.body.serial);
    resend_.put(in.resend);
    ack_.put(in.ack);
    expected_.put(in.expected);
    nacks_.put(in.nacks);
    timer_tick_.put(in.timer_tick);
    go_back_.put(in.go_back);
    const FrameSender::Outputs out = twin.eval();
    can_push_.put(out.can_push);
    replaying_.put(out.replaying);
    sequence_.put(out.sequence);
    next_body_.put(out.body.serial);
    kept_.put(out.kept);
    oldest_.put(out.oldest.serial);
    timed_out_.put(twin.next_event() <= lag);
  }

  Cycle ticked_ = 0;
  RtlSignal& sequence_mask_ = setting("sequence_mask_i", kSequenceBits);
  RtlSignal& depth_ = setting("depth_i", index_bits(size()) + 1);
  RtlSignal& timeout_ = setting("timeout_i", 32);
  RtlSignal& push_ = input("push_i");
  RtlSignal& body_ = input("body_i", 32);
  RtlSignal& resend_ = input("resend_i");
  RtlSignal& ack_ = input("ack_i");
  RtlSignal& expected_ = input("expected_i", kSequenceBits);
  RtlSignal& nacks_ = input("nacks_i", 8);
  RtlSignal& timer_tick_ = input("timer_tick_i");
  RtlSignal& go_back_ = input("go_back_i");
  RtlSignal& can_push_ = output("can_push_o");
  RtlSignal& replaying_ = output("replaying_o");
  RtlSignal& sequence_ = output("sequence_o", kSequenceBits);
  RtlSignal& next_body_ = output("body_o", 32);
  RtlSignal& kept_ = output("kept_o", index_bits(size()) + 1);
  RtlSignal& oldest_ = output("oldest_o", 32);
  RtlSignal& timed_out_ = output("timed_out_o");
};

class ReplayReceiverFollower final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void configure(unsigned sequence_bits) { sequence_mask_.put(bit(sequence_bits) - 1); }

  void follow(Probe& port) {
    port.on<LinkEvent::Receiver>([this](const auto& event) { receiver(event.twin, event.in); });
    port.on<LinkEvent::CameUp>([this](const auto&) { reset(); });
  }

  void receiver(const ReplayReceiver& twin, const ReplayReceiver::Inputs& in) {
    valid_.put(in.valid);
    corrupted_.put(in.corrupted);
    sequence_.put(in.sequence);
    const ReplayReceiver::Outputs out = twin.eval(in);
    accept_.put(out.accept);
    nack_.put(out.nack);
    expected_.put(out.expected);
    nacks_.put(out.nacks);
    step(out.accept ? 1 : 0);
  }

 private:
  RtlSignal& sequence_mask_ = setting("sequence_mask_i", kSequenceBits);
  RtlSignal& valid_ = input("valid_i");
  RtlSignal& corrupted_ = input("corrupted_i");
  RtlSignal& sequence_ = input("sequence_i", kSequenceBits);
  RtlSignal& accept_ = output("accept_o");
  RtlSignal& nack_ = output("nack_o");
  RtlSignal& expected_ = output("expected_o", kSequenceBits);
  RtlSignal& nacks_ = output("nacks_o", 8);
};

unsigned draw_sequence_bits(Bench& bench) {
  return bench.between(2, bench.random.chance(0.7) ? 6 : kSequenceBits);
}

// Any legal combination of inputs, also those that no link brings about.
void drive_replay_sender(Bench& bench, ReplaySenderFollower& rtl, FrameSender& twin, std::uint32_t mask) {
  const double sends = bench.rate();
  const double acks = bench.rate() * bench.rate();
  const double ticks = bench.rate();
  std::uint32_t expected = 0;
  std::uint8_t nacks = 0;
  for (Cycle skipped = 0; bench.in_episode();) {
    if (const Cycle gap = std::min<Cycle>(twin.next_event(), 50); gap > 0 && bench.random.chance(0.01)) {
      rtl.timer_ran_until(skipped += gap, twin, gap);
      twin.skip(gap);
    }
    const FrameSender::Outputs out = twin.eval();
    FrameSender::Inputs in{.push = out.can_push && bench.random.chance(sends),
                           .body = {.serial = static_cast<std::uint32_t>(bench.number(32))},
                           .resend = out.replaying && bench.random.chance(sends),
                           .ack = bench.random.chance(acks),
                           .expected = static_cast<std::uint32_t>(bench.number(kSequenceBits)),
                           .nacks = static_cast<std::uint8_t>(bench.number(8)),
                           .timer_tick = bench.random.chance(ticks),
                           .go_back = out.timed_out && bench.random.chance(0.5)};
    if (in.ack) {
      in.expected = expected = (expected + bench.between(0, bench.random.chance(0.5) ? out.kept : 0)) & mask;
      in.nacks = nacks = bench.random.chance(0.1) ? in.nacks : nacks;
    }
    rtl.sender(twin, in, 0);
    twin.tick(in);
  }
}

void exercise_replay_sender(Bench& bench) {
  auto& rtl = bench.make<ReplaySenderFollower>();
  while (bench.next_episode()) {
    const unsigned bits = draw_sequence_bits(bench);
    const std::uint32_t most = std::min<std::uint32_t>(bench.size(), bit(bits - 1) - 1);
    const std::uint32_t depth = bench.random.chance(0.5) ? most : bench.between(1, most);
    const auto timeout = static_cast<Cycle>(bench.between(1, bench.random.chance(0.9) ? 40 : UINT32_MAX));
    FrameSender twin(bits, depth, timeout);
    rtl.configure(bits, depth, timeout);
    drive_replay_sender(bench, rtl, twin, bit(bits) - 1);
  }
}

// Numbers fall near the expected one, or near the far side of the circle, where ahead turns into behind.
void exercise_replay_receiver(Bench& bench) {
  auto& rtl = bench.make<ReplayReceiverFollower>();
  while (bench.next_episode()) {
    const unsigned bits = draw_sequence_bits(bench);
    ReplayReceiver twin(bits);
    rtl.configure(bits);
    const double frames = bench.rate();
    const double disorder = bench.rate();
    while (bench.in_episode()) {
      const std::uint64_t distance = bench.random.chance(disorder) ? bench.number(bits) : 0;
      const ReplayReceiver::Inputs in{
          .valid = bench.random.chance(frames),
          .corrupted = bench.random.chance(disorder / 3),
          .sequence = static_cast<std::uint32_t>((twin.eval({}).expected + distance) & (bit(bits) - 1))};
      rtl.receiver(twin, in);
      twin.tick(in, twin.eval(in));
    }
  }
}

void place_replay_sender(Placement& at) {
  LinkLayer& link = at.fabric.link_of(at.chip);
  for (const Port port : at.ports()) {
    const LinkParameters settings = LinkParameters::of(link.port(port));
    auto* const rtl = at.make<ReplaySenderFollower>(fmt::format(".{}", port),
                                                    Placement::Need::at_least({settings.replay_frames}));
    if (rtl == nullptr) continue;
    rtl->configure(settings.sequence_bits, settings.replay_frames, settings.replay_timeout);
    rtl->follow(link.probe(port));
  }
}

void place_replay_receiver(Placement& at) {
  LinkLayer& link = at.fabric.link_of(at.chip);
  for (const Port port : at.ports()) {
    auto* const rtl =
        at.make<ReplayReceiverFollower>(fmt::format(".{}", port), Placement::Need::exactly({kSequenceBits}));
    if (rtl == nullptr) continue;
    rtl->configure(LinkParameters::of(link.port(port)).sequence_bits);
    rtl->follow(link.probe(port));
  }
}

}  // namespace

Block replay_sender_block() {
  return {"replay_sender", "Go-back-N, the sending half", "<frames>",
          "every port",    exercise_replay_sender,        place_replay_sender};
}

Block replay_receiver_block() {
  return {"replay_receiver", "Go-back-N, the receiving half", "<sequence bits>",
          "every port",      exercise_replay_receiver,        place_replay_receiver};
}

}  // namespace flitwise
