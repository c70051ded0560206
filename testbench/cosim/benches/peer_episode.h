#pragma once

#include "testbench/cosim/bench.h"
#include "testbench/cosim/benches/link_ports.h"
#include "testbench/cosim/link_peer/link_peer.h"

namespace flitwise {

// The link controller between a random client and a LinkPeer, from one reset to the next.
class PeerEpisode {
 public:
  PeerEpisode(Bench& bench, LinkPorts& rtl, const LinkPlan& plan,
              const std::function<void(LinkParameters&)>& adjust = {})
      : peer(rtl.link_shape(), plan, bench.random(), bench.coverage, adjust),
        client(peer.plan(), bench.random),
        bench_(&bench),
        rtl_(&rtl) {
    rtl.configure(peer.settings());
  }

  void step() {
    LinkCycle ports = peer.drive();
    drive_client(ports);
    put(ports);
    rtl_->free_step();
    get(ports);
    const std::uint64_t before = packets();
    peer.observe(ports);
    rtl_->count_transfers(packets() - before);
    offered_ &= ~ports.taken;
    if (ports.delivered) client.hold(*ports.delivered);
  }
  void pass(Cycle cycles) {
    for (; cycles != 0 && bench_->goes_on(); --cycles) step();
  }
  // The rules should have caught a design that stops before this does.
  template <class IsDone>
  void run_until(IsDone is_done) {
    const Cycle patience = 20'000 + (4 * Cycle{rtl_->size(2)});
    for (Cycle stopped = 0; !is_done() && bench_->goes_on();) {
      const std::uint64_t before = packets();
      step();
      stopped = packets() == before ? stopped + 1 : 0;
      require_rule(stopped < patience, "makes_progress", "no packet has moved for {} cycles", patience);
    }
  }
  // Only for a channel that has no offer.
  void offer(const LinkPacket& packet) {
    offered_ |= bit(packet.vc);
    offers_.at(packet.vc) = packet.descriptor;
  }
  // Each way.
  void pass_frames(std::uint64_t frames) {
    run_until(
        [&] { return std::min(peer.sender().frames_sent(), peer.receiver().frames_accepted()) > frames; });
  }
  void set_rates(double offers, double releases) {
    for (RandomClient* const each : {&client, &peer.client()}) {
      each->offers = offers;
      std::ranges::fill(each->releases, releases);
    }
  }
  void drain() {
    peer.conditions = {};
    set_rates(0, 1);
    run_until([&] { return offered_ == 0 && peer.is_drained(); });
    pass(2 * kMaxLatency);
  }

  LinkPeer peer;
  RandomClient client;

 private:
  std::uint64_t packets() const { return peer.sender().packets_sent() + peer.receiver().packets_delivered(); }

  void drive_client(LinkCycle& ports) {
    if (const auto packet = client.offer(~offered_)) offer(*packet);
    ports.offered = offered_;
    ports.offers = offers_;
    const auto held = client.release();
    ports.release_vc = held ? held->vc : static_cast<Vc>(bench_->random.below(peer.plan().vcs));
    ports.release_flits = held ? held->descriptor.flits : 0;
  }

  void put(const LinkCycle& ports) {
    rtl_->idle();
    rtl_->timer_tick.put(ports.timer_tick);
    rtl_->tx_ready.put(ports.tx_ready);
    rtl_->tx_control_ready.put(ports.control_asked.has_value());
    rtl_->tx_control_vc.put(ports.control_asked.value_or(bench_->random.below(peer.plan().vcs)));
    if (ports.rx_beat) rtl_->put_beat(*ports.rx_beat);
    if (ports.rx_control) rtl_->put_control(*ports.rx_control);
    if (ports.retrain) rtl_->put_retrain(*ports.retrain);
    for_each_bit(ports.offered, 0,
                 [&](unsigned vc) { rtl_->put_offer(static_cast<Vc>(vc), ports.offers.at(vc)); });
    rtl_->release_vc.put(ports.release_vc);
    rtl_->release_flits.put(ports.release_flits);
    if (bench_->random.chance(0.2)) rtl_->scramble_ignored_inputs();
  }

  void get(LinkCycle& ports) const {
    ports.taken = rtl_->take.get();
    if (rtl_->deliver_valid.get() != 0)
      ports.delivered = {static_cast<Vc>(rtl_->deliver_vc.get()),
                         std::bit_cast<Descriptor>(rtl_->deliver.get())};
    if (rtl_->tx_valid.get() != 0) ports.tx_beat = rtl_->sent_beat();
    ports.tx_control = {rtl_->tx_control.get(), static_cast<std::uint32_t>(rtl_->tx_control_crc.get())};
    ports.corrupted = rtl_->corrupted.get() != 0;
    ports.timeout = rtl_->timeout.get() != 0;
    ports.overflow = rtl_->overflow.get() != 0;
  }

  Bench* bench_;
  LinkPorts* rtl_;
  Word offered_ = 0;
  std::array<Descriptor, kMaxVcs> offers_{};
};

}  // namespace flitwise
