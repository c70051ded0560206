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

std::uint32_t draw_buffer(Bench& bench) { return bench.between(1, bit(bench.between(1, kCountBits - 1))); }

// Offers are often exactly what is left, or one flit more.
void exercise_credit_sender(Bench& bench) {
  auto& rtl = bench.make<CreditSenderFollower>(0);
  while (bench.next_episode()) {
    const std::uint32_t buffer = draw_buffer(bench);
    CreditSender twin(buffer);
    rtl.set_buffer(buffer);
    const double sends = bench.rate();
    const double updates = bench.rate();
    std::uint32_t freed = 0;
    while (bench.in_episode()) {
      const std::uint32_t left = buffer - std::min(buffer, twin.in_use());
      CreditSender::Inputs in{.update = bench.random.chance(updates), .restart = bench.random.chance(0.005)};
      in.flits = bench.random.chance(0.05) ? bench.number(kCountBits)
                                           : bench.between(bench.random.chance(0.3) ? left : 0, left + 1);
      in.send = twin.can_send(in.flits) && bench.random.chance(sends);
      in.freed =
          in.update && !in.restart ? freed + bench.between(0, twin.in_use()) : bench.number(kCountBits);
      in.sent = in.freed + bench.between(0, buffer);
      if (in.update || in.restart) freed = in.freed;
      rtl.credits(0, twin, in);
      twin.tick(in);
    }
  }
}

// Now and then the buffer is overfilled, or gives up a flit that it does not hold.
void exercise_credit_receiver(Bench& bench) {
  auto& rtl = bench.make<CreditReceiverFollower>(0);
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
        in.arriving = bench.random.chance(0.2) ? room - std::min(room, 1U) : bench.between(0, room);
      if (bench.random.chance(leaves)) in.leaving = bench.between(0, held + 1);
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
