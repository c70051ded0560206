#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/link_ports.h"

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

  // What the RTL says of its next frame and its timer.
  FrameSender::Outputs offers() {
    idle();
    peek();
    return {.can_push = can_push_.get() != 0,
            .replaying = replaying_.get() != 0,
            .timed_out = timed_out_.get() != 0};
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

// It does what the RTL's outputs allow. Under a contract those are not the twin's, which then stands still.
class ReplayOwner {
 public:
  // Chances in a cycle.
  struct Rates {
    double sends = 0;
    double acks = 0;
    double progress = 0;  // that an ACK may free frames
    double nacks = 0;     // that it is a NACK
    double ticks = 0;
    double obeys = 0;  // a timeout
  };

  ReplayOwner(Bench& bench, ReplaySenderFollower& rtl, unsigned bits, std::uint32_t depth, Cycle timeout)
      : bench_(&bench), rtl_(&rtl), twin_(bits, depth, timeout), mask_(bit(bits) - 1) {
    rtl.configure(bits, depth, timeout);
  }

  // Any legal combination of inputs, also those that no link brings about.
  void step(const Rates& rates) {
    Random& random = bench_->random;
    const FrameSender::Outputs out = bench_->checks_contract() ? rtl_->offers() : twin_.eval();
    FrameSender::Inputs in{.push = out.can_push && !out.replaying && random.chance(rates.sends),
                           .body = {.serial = static_cast<std::uint32_t>(random())},
                           .resend = out.replaying && random.chance(rates.sends),
                           .ack = random.chance(rates.acks),
                           .expected = static_cast<std::uint32_t>(bench_->number(kSequenceBits)),
                           .nacks = static_cast<std::uint8_t>(nacks_ + bench_->between(1, UINT8_MAX)),
                           .timer_tick = random.chance(rates.ticks),
                           .go_back = out.timed_out && random.chance(rates.obeys)};
    if (in.ack) {
      acknowledged += random.chance(rates.progress) ? bench_->between(0, pushed - acknowledged) : 0;
      in.expected = acknowledged & mask_;
      in.nacks = nacks_ = random.chance(rates.nacks) ? in.nacks : nacks_;
    }
    pushed += in.push ? 1 : 0;
    resent += in.resend ? 1 : 0;
    timeouts += in.go_back ? 1 : 0;
    rtl_->sender(twin_, in, 0);
    if (!bench_->checks_contract()) twin_.tick(in);
  }
  // The contract bounds the wait.
  template <class IsDone>
  void run_until(const Rates& rates, IsDone is_done) {
    while (!is_done() && bench_->goes_on()) step(rates);
  }
  void rest(double ticks) {
    for (Cycle left = kSettlingCycles; left != 0; --left) step({.acks = 0.1, .ticks = ticks});
  }
  // As the model does over idle time.
  void skip_ticks() {
    const Cycle gap = std::min<Cycle>(twin_.next_event(), 50);
    if (gap <= 0 || bench_->checks_contract()) return;
    rtl_->timer_ran_until(skipped_ += gap, twin_, gap);
    twin_.skip(gap);
  }

  std::uint64_t pushed = 0;
  std::uint64_t acknowledged = 0;
  std::uint64_t resent = 0;
  std::uint64_t timeouts = 0;

 private:
  Bench* bench_;
  ReplaySenderFollower* rtl_;
  FrameSender twin_;
  std::uint32_t mask_;
  std::uint8_t nacks_ = 0;
  Cycle skipped_ = 0;
};

void run_random_replays(Bench& bench, ReplaySenderFollower& rtl) {
  const unsigned bits = draw_sequence_bits(bench);
  const std::uint32_t most = std::min<std::uint32_t>(bench.size(), bit(bits - 1) - 1);
  ReplayOwner owner(bench, rtl, bits, bench.random.chance(0.5) ? most : bench.between(1, most),
                    static_cast<Cycle>(bench.between(1, bench.random.chance(0.9) ? 40 : UINT32_MAX)));
  const ReplayOwner::Rates rates{bench.rate(), bench.rate() * bench.rate(), 0.5, 0.1, bench.rate(), 0.5};
  while (bench.in_episode()) {
    if (bench.random.chance(0.01)) owner.skip_ticks();
    if (bench.random.chance(0.005)) owner.rest(bench.rate());
    owner.step(rates);
  }
}

void exercise_replay_sender(Bench& bench) {
  auto& rtl = bench.make<ReplaySenderFollower>();
  const std::uint32_t frames = bench.size();
  while (bench.next_episode()) run_random_replays(bench, rtl);
  // A timer of fewer bits would reach that timeout at once.
  bench.direct("replays_a_full_buffer", 2 * std::uint64_t{frames}, [&] {
    ReplayOwner owner(bench, rtl, kSequenceBits, frames, bit(31) + 3);
    owner.run_until({.sends = 1, .ticks = 1}, [&] { return owner.pushed == frames; });
    owner.rest(1);
    owner.step({.acks = 1, .nacks = 1});
    owner.run_until({.sends = 1}, [&] { return owner.resent == frames; });
  });
  // Neither new frames nor ACKs that free nothing may delay them.
  bench.direct("waits_out_long_timeouts", 20'000, [&] {
    ReplayOwner owner(bench, rtl, kSequenceBits, frames, static_cast<Cycle>(bench.between(4500, 5000)));
    owner.run_until({.sends = 0.004, .acks = 1, .ticks = 0.9, .obeys = 1},
                    [&] { return owner.timeouts == 3; });
  });
  bench.direct("sequence_passes_16_bits", bench.marathon(), [&] {
    ReplayOwner owner(bench, rtl, kSequenceBits, frames, 1);
    owner.run_until({.sends = 1, .acks = 0.8, .progress = 1, .nacks = 0.001},
                    [&] { return owner.acknowledged > bench.marathon(); });
  });
}

// Numbers fall near the expected one, or near the far side of the circle, where ahead turns into behind.
// Returns whether the twin has accepted a frame.
bool offer_frame(Bench& bench, ReplayReceiverFollower& rtl, ReplayReceiver& twin, unsigned bits,
                 double frames, double disorder) {
  const std::uint64_t distance = bench.random.chance(disorder) ? bench.number(bits) : 0;
  const ReplayReceiver::Inputs in{
      .valid = bench.random.chance(frames),
      .corrupted = bench.random.chance(disorder / 3),
      .sequence = static_cast<std::uint32_t>((twin.eval({}).expected + distance) & (bit(bits) - 1))};
  const ReplayReceiver::Outputs out = twin.eval(in);
  rtl.receiver(twin, in);
  twin.tick(in, out);
  return out.accept;
}

void exercise_replay_receiver(Bench& bench) {
  auto& rtl = bench.make<ReplayReceiverFollower>();
  while (bench.next_episode()) {
    const unsigned bits = draw_sequence_bits(bench);
    ReplayReceiver twin(bits);
    rtl.configure(bits);
    const double frames = bench.rate();
    const double disorder = bench.rate();
    while (bench.in_episode()) {
      offer_frame(bench, rtl, twin, bits, frames, disorder);
      if (!bench.random.chance(0.02)) continue;
      rtl.receiver(twin, {});
      rtl.repeat(kSettlingCycles);
    }
  }
  const auto accept = [&](unsigned bits, std::uint64_t frames, double disorder) {
    ReplayReceiver twin(bits);
    rtl.configure(bits);
    while (frames != 0 && bench.goes_on()) frames -= offer_frame(bench, rtl, twin, bits, 1, disorder) ? 1 : 0;
    rtl.receiver(twin, {});
    rtl.repeat(kSettlingCycles);
  };
  bench.direct("sequence_and_nacks_wrap", 4000, [&] { accept(8, 2000, 0.5); });
  bench.direct("sequence_passes_16_bits", bench.marathon(),
               [&] { accept(kSequenceBits, bench.marathon(), 0.005); });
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
  return {.name = "replay_sender",
          .summary = "Go-back-N, the sending half",
          .sizes = "<frames>",
          .where = "every port",
          .exercise = exercise_replay_sender,
          .place = place_replay_sender,
          .least_contract_cycles = 200'000};
}

Block replay_receiver_block() {
  return {"replay_receiver", "Go-back-N, the receiving half", "<sequence bits>",
          "every port",      exercise_replay_receiver,        place_replay_receiver};
}

}  // namespace flitwise
