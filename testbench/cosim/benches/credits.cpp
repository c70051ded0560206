#include "models/link/link_events.h"
#include "testbench/cosim/benches/blocks.h"

namespace flitwise {
namespace {

constexpr unsigned kCountBits = 24;

// A follower of one virtual channel's twin.
class ChannelFollower : public Lockstep {
 public:
  ChannelFollower(Setup setup, Vc vc) : Lockstep(std::move(setup)), vc_(vc) {}
  void set_buffer(std::uint32_t flits) { buffer_flits_.put(flits); }

 protected:
  bool follows(Vc vc) const { return vc == vc_; }

 private:
  Vc vc_;
  RtlSignal& buffer_flits_ = setting("buffer_flits_i", kCountBits);
};

class CreditSenderFollower final : public ChannelFollower {
 public:
  using ChannelFollower::ChannelFollower;

  void follow(Probe& port) {
    port.on<LinkEvent::Credits>([this](const auto& event) { credits(event.vc, event.twin, event.in); });
  }

  void credits(Vc vc, const CreditSender& twin, const CreditSender::Inputs& in) {
    if (!follows(vc)) return;
    flits_.put(in.flits);
    send_.put(in.send);
    update_.put(in.update);
    freed_.put(in.freed);
    restart_.put(in.restart);
    sent_.put(in.sent);
    can_send_.put(twin.eval(in).can_send);
    in_use_.put(twin.eval(in).in_use);
    step(in.send || in.update ? 1 : 0);
  }

  // A design may be slower than the twin to learn of credits.
  bool allows(std::uint32_t flits) {
    if (setup().compare == Compare::kLockstep) return true;
    idle();
    flits_.put(flits);
    peek();
    return can_send_.get() != 0;
  }

 private:
  RtlSignal& flits_ = input("flits_i", kCountBits);
  RtlSignal& send_ = input("send_i");
  RtlSignal& update_ = input("update_i");
  RtlSignal& freed_ = input("freed_i", kCountBits);
  RtlSignal& restart_ = input("restart_i");
  RtlSignal& sent_ = input("sent_i", kCountBits);
  RtlSignal& can_send_ = output("can_send_o");
  RtlSignal& in_use_ = output("in_use_o", kCountBits);
};

class CreditReceiverFollower final : public ChannelFollower {
 public:
  using ChannelFollower::ChannelFollower;

  void follow(Probe& port) {
    port.on<LinkEvent::Buffer>([this](const auto& event) { buffer(event.vc, event.twin, event.in); });
  }

  void buffer(Vc vc, const CreditReceiver& twin, const CreditReceiver::Inputs& in) {
    if (!follows(vc)) return;
    arriving_.put(in.arriving);
    leaving_.put(in.leaving);
    freed_.put(twin.eval().freed);
    occupancy_.put(twin.eval().occupancy);
    broken_.put(twin.eval().broken);
    step(in.leaving != 0 ? 1 : 0);
  }

 private:
  RtlSignal& arriving_ = input("arriving_i", kCountBits);
  RtlSignal& leaving_ = input("leaving_i", kCountBits);
  RtlSignal& freed_ = output("freed_o", kCountBits);
  RtlSignal& occupancy_ = output("occupancy_o", kCountBits);
  RtlSignal& broken_ = output("broken_o");
};

// The first of a run is so large that the counts soon wrap.
std::uint32_t draw_buffer(Bench& bench) {
  const std::uint64_t most =
      bit(bench.lockstep()->cycle() == 0 ? kCountBits - 1 : bench.between(1, kCountBits - 1));
  return bench.between(most / 2, most);
}

// Offers are often exactly what is left, or one flit more. At times no update comes, or an offer just stays.
class CreditOwner {
 public:
  CreditOwner(Bench& bench, CreditSenderFollower& rtl) : bench_(&bench), rtl_(&rtl) {
    rtl.set_buffer(buffer_);
  }

  void step() {
    Bench& bench = *bench_;
    if (bench.random.chance(0.005)) updates_ = bench.random.chance(0.3) ? 0 : bench.rate();
    const std::uint32_t left = buffer_ - std::min(buffer_, twin_.in_use());
    CreditSender::Inputs in{.update = bench.random.chance(updates_), .restart = bench.random.chance(0.003)};
    in.flits = bench.random.chance(0.05) ? bench.number(kCountBits)
                                         : bench.between(bench.random.chance(0.3) ? left : 0, left + 1);
    // A design may count on silence around a training, as on a link.
    const bool is_silent = in.restart && bench.checks_contract();
    in.update = in.update && !is_silent;
    if (is_silent || bench.random.chance(0.02)) {
      hold(in.flits);
      if (in.flits - left <= 1) limits_.hit(in.flits - left);
    }
    in.send = twin_.can_send(in.flits) && bench.random.chance(sends_) && rtl_->allows(in.flits);
    in.freed =
        in.update && !in.restart ? freed_ + bench.between(0, twin_.in_use()) : bench.number(kCountBits);
    in.sent = in.freed + bench.between(0, buffer_);
    wraps_.hit_if(in.update && !in.restart && (in.freed ^ freed_) >> kCountBits != 0);
    if (in.update || in.restart) freed_ = in.freed;
    rtl_->credits(0, twin_, in);
    twin_.tick(in);
    if (is_silent) hold(in.flits);
  }

 private:
  void hold(std::uint32_t flits) {
    rtl_->credits(0, twin_, {.flits = flits});
    rtl_->repeat(kSettlingCycles);
  }

  Bench* bench_;
  CreditSenderFollower* rtl_;
  std::uint32_t buffer_ = draw_buffer(*bench_);
  CreditSender twin_{buffer_};
  double sends_ = bench_->rate();
  double updates_ = bench_->rate();
  std::uint32_t freed_ = 0;
  CoverPoint& wraps_ = bench_->coverage.point("count_wraps");
  CoverPoint& limits_ = bench_->coverage.point("last_credit_and_one_more_are_offered", 2);
};

void exercise_credit_sender(Bench& bench) {
  auto& rtl = bench.make<CreditSenderFollower>(0);
  while (bench.next_episode()) {
    for (CreditOwner owner(bench, rtl); bench.in_episode();) owner.step();
  }
}

// Now and then the buffer is overfilled, or gives up a flit that it does not hold.
void exercise_credit_receiver(Bench& bench) {
  auto& rtl = bench.make<CreditReceiverFollower>(0);
  CoverPoint& wraps = bench.coverage.point("count_wraps");
  CoverPoint& limits = bench.coverage.point("is_full_and_overflows", 2);
  while (bench.next_episode()) {
    const std::uint32_t buffer = draw_buffer(bench);
    CreditReceiver twin(buffer);
    rtl.set_buffer(buffer);
    const double leaves = bench.rate();
    while (bench.in_episode()) {
      const auto held = static_cast<std::int32_t>(twin.eval().occupancy);
      const std::uint32_t room = buffer + 1 - held;
      CreditReceiver::Inputs in;
      if (bench.random.chance(0.5))
        in.arriving = bench.random.chance(0.2) ? room - std::min<std::uint32_t>(room, bench.random.below(2))
                                               : bench.between(0, room);
      if (bench.random.chance(leaves)) in.leaving = bench.between(0, held + 1);
      if (room <= 1) limits.hit(room);
      wraps.hit_if(((twin.eval().freed & CreditSender::kCountMask) + in.leaving) >> kCountBits != 0);
      rtl.buffer(0, twin, in);
      twin.tick(in);
    }
  }
}

template <class Follower>
void place_on_channels(Placement& at) {
  LinkLayer& link = at.fabric.link_of(at.chip);
  for (const Port port : at.ports()) {
    for (unsigned vc = 0; vc < link.port(port).vcs; ++vc) {
      auto* const rtl =
          at.make<Follower>(fmt::format(".{}.vc{}", port, vc), Placement::Need::exactly({kCountBits}), vc);
      if (rtl == nullptr) continue;
      rtl->set_buffer(link.port(port).profile->buffer_flits);
      rtl->follow(link.probe(port));
    }
  }
}

}  // namespace

Block credit_sender_block() {
  return {"credit_sender",        "Credits of one virtual channel, at the sender",
          "<count bits>",         "every port",
          exercise_credit_sender, place_on_channels<CreditSenderFollower>};
}

Block credit_receiver_block() {
  return {"credit_receiver",        "Credits of one virtual channel, at the receiver",
          "<count bits>",           "every port",
          exercise_credit_receiver, place_on_channels<CreditReceiverFollower>};
}

}  // namespace flitwise
