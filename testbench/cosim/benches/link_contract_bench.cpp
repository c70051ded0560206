// The link controller under its contract: between a random client and a LinkPeer, with any timing.
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/link_plan.h"
#include "testbench/cosim/benches/link_ports.h"
#include "testbench/cosim/link_peer/link_peer.h"

namespace flitwise {
namespace {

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
    if (const auto offer = client.offer(~offered_)) {
      offered_ |= bit(offer->vc);
      offers_.at(offer->vc) = offer->descriptor;
    }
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

// While the timer stands still, only a NACK can bring a replay.
void draw_link_phase(Bench& bench, PeerEpisode& episode) {
  Random& random = bench.random;
  const auto errors = [&] { return random.chance(0.3) ? 0 : random.chance(0.07) ? 1 : 0.3 * bench.rate(); };
  episode.peer.conditions = {.ticks = random.chance(0.25) ? 0 : std::max(0.5, bench.rate()),
                             .ready = std::max(0.2, bench.rate()),
                             .asks = std::max(0.2, bench.rate()),
                             .feeds = random.chance(0.5) ? 1 : 0.8,
                             .frames_in = errors(),
                             .frames_out = errors(),
                             .controls_in = errors(),
                             .controls_out = errors()};
  draw_rates(bench, episode.client);
  draw_rates(bench, episode.peer.client());
}

// Half of them end in mid-traffic.
void run_random_episode(Bench& bench, LinkPorts& rtl) {
  PeerEpisode episode(bench, rtl, draw_link_plan(bench, rtl.link_shape()));
  for (draw_link_phase(bench, episode); bench.in_episode(); episode.step()) {
    if (bench.random.chance(0.003)) draw_link_phase(bench, episode);
    if (bench.random.chance(0.001)) episode.peer.retrain();
  }
  if (bench.random.chance(0.5)) episode.drain();
}

// Nothing but a directed episode's own limit holds this link back. Packets have one byte and one flit.
LinkPlan roomy_plan(const LinkShape& shape) {
  LinkPlan plan;
  plan.vcs = shape.vcs;
  plan.config.buffer_flits = 1 << 22;
  plan.config.sequence_bits = kSequenceBits;
  plan.config.replay_frames = shape.frames;
  plan.config.replay_timeout_ns = 8 * kMaxLatency;
  return plan;
}

void fix_frames(LinkPlan& plan, unsigned bytes) {
  plan.config.framing = Framing::kFixed;
  plan.slot_ns = plan.config.slot_bytes = plan.config.frame_bytes = static_cast<int>(bytes);
  plan.queued_packets = bytes;
}

// No frame arrives and no NACK comes back, but bad controls do. The timeout is one that a timer of fewer bits
// would reach at once.
void fill_frames(Bench& bench, LinkPorts& rtl) {
  PeerEpisode episode(bench, rtl, roomy_plan(rtl.link_shape()),
                      [](LinkParameters& settings) { settings.replay_timeout = bit(31) + 3; });
  episode.client.offers = 1;
  episode.run_until([&] { return episode.peer.sender().frames_sent() > 2; });
  episode.peer.conditions = {.forges = 1, .vanishes = 0, .frames_out = 1, .controls_in = 1};
  episode.run_until([&] { return episode.peer.sender().is_full(); });
  episode.pass(4 * WireControl::kBits);
  episode.drain();
}

// With the longest frames, both ways. Only the timer can bring the replay.
void fill_beats(Bench& bench, LinkPorts& rtl) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  fix_frames(plan, rtl.frame_beats());
  PeerEpisode episode(bench, rtl, plan);
  episode.set_rates(1, 1);
  episode.peer.conditions = {.ticks = 0, .vanishes = 1, .frames_out = 1};
  episode.run_until([&] { return episode.peer.sender().is_full(); });
  episode.pass(8 * rtl.frame_beats());
  episode.drain();
}

// Until every bit has been wrong, and the counts of NACKs have wrapped.
void lose_many_frames(Bench& bench, LinkPorts& rtl) {
  constexpr std::uint64_t kFrames = 3000;
  LinkPlan plan = roomy_plan(rtl.link_shape());
  plan.config.replay_frames = std::min(4U, rtl.size(1));
  plan.config.replay_timeout_ns = 2 * kMaxLatency;
  plan.config.sequence_bits = 6;
  PeerEpisode episode(bench, rtl, plan);
  episode.set_rates(1, 1);
  episode.peer.conditions = {.asks = 1, .vanishes = 0.1, .frames_in = 0.2, .frames_out = 0.2};
  episode.run_until([&] {
    return std::min(episode.peer.sender().frames_sent(), episode.peer.receiver().frames_accepted()) > kFrames;
  });
  episode.drain();
}

// All channels compete for the PHY, with packets so large that the counts of flits wrap.
void run_link_marathon(Bench& bench, LinkPorts& rtl) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  plan.most_flits = UINT16_MAX;
  PeerEpisode episode(bench, rtl, plan);
  episode.set_rates(1, 1);
  episode.peer.conditions = {.ready = 0.9, .asks = 1};
  episode.peer.conditions.set_errors(1e-4);
  episode.run_until([&] {
    return std::min(episode.peer.sender().frames_sent(), episode.peer.receiver().frames_accepted()) >
           bench.marathon();
  });
  episode.drain();
}

// Every bit of a length is used.
void send_long_packets(Bench& bench, LinkPorts& rtl, Framing framing) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  plan.config.framing = framing;
  plan.config.slot_bytes = plan.config.frame_bytes = static_cast<int>(bench.between(bit(15), UINT16_MAX));
  plan.least_bytes = plan.config.frame_bytes / std::max(1U, rtl.frame_beats() - 2);
  plan.most_bytes = UINT16_MAX;
  plan.slot_ns = 4;
  PeerEpisode episode(bench, rtl, plan);
  episode.set_rates(1, 1);
  episode.run_until([&] { return episode.peer.receiver().packets_delivered() > 200; });
  episode.drain();
}

// Both clients stop until every credit is used, the pool's too. A training comes in mid-traffic, and another
// at rest.
void stop_clients_and_retrain(Bench& bench, LinkPorts& rtl) {
  constexpr Cycle kLong = 6 * kMaxLatency;
  LinkPlan plan = roomy_plan(rtl.link_shape());
  plan.most_flits = 3;
  plan.config.buffer_flits = plan.config.shared_flits = 7;
  PeerEpisode episode(bench, rtl, plan);
  for (const double frames_out : {1, 0}) {
    episode.set_rates(1, 1);
    episode.pass(kLong);
    episode.set_rates(1, 0);
    episode.peer.conditions = {.ticks = 0, .vanishes = 1, .frames_out = frames_out};
    episode.pass(kLong + (16 * kMaxLatency));
    episode.peer.retrain();
    episode.peer.conditions = {};
    episode.pass(kLong);
  }
  episode.drain();
}

// The model believes in a larger buffer.
void overrun_the_design(Bench& bench, LinkPorts& rtl) {
  PeerEpisode episode(bench, rtl, roomy_plan(rtl.link_shape()), [&](LinkParameters& settings) {
    settings.buffer_flits = bench.between(1, 4);
    settings.shared_flits = bench.between(0, 4);
  });
  episode.set_rates(0, 0);
  episode.peer.client().offers = 0.01;
  episode.run_until([&] { return episode.peer.receiver().has_flagged_overflow(); });
}

}  // namespace

void exercise_link_contract(Bench& bench) {
  auto& rtl = bench.make<LinkPorts>();
  while (bench.next_episode()) run_random_episode(bench, rtl);
  if (bench.directs(5000)) stop_clients_and_retrain(bench, rtl);
  bench.direct("has_the_longest_packets", 4000, [&] {
    send_long_packets(bench, rtl, Framing::kPacket);
    rtl.reset();
    send_long_packets(bench, rtl, Framing::kFixed);
  });
  if (bench.directs(2000)) overrun_the_design(bench, rtl);
  if (bench.directs(20'000)) lose_many_frames(bench, rtl);
  if (bench.directs(2 * std::uint64_t{rtl.size(1)})) fill_frames(bench, rtl);
  if (bench.directs(2 * std::uint64_t{rtl.size(2)})) fill_beats(bench, rtl);
  if (bench.directs(bench.marathon())) run_link_marathon(bench, rtl);
}

Block link_peer_block() {
  Block block = link_block();
  block.name = "link_peer";
  block.summary = "The link controller, always under its contract";
  block.place = nullptr;
  return block;
}

}  // namespace flitwise
