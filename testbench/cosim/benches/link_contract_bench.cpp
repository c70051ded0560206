// The link controller under its contract: its random and its directed episodes.
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/link_plan.h"
#include "testbench/cosim/benches/peer_episode.h"

namespace flitwise {
namespace {

// While the timer stands still, only a NACK can bring a replay.
void draw_link_phase(Bench& bench, PeerEpisode& episode) {
  Random& random = bench.random;
  const auto errors = [&] { return random.chance(0.3) ? 0 : random.chance(0.07) ? 1 : 0.3 * bench.rate(); };
  episode.peer.conditions = {.ticks = random.chance(0.25) ? 0 : std::max(0.5, bench.rate()),
                             .ready = std::max(0.2, bench.rate()),
                             .asks = std::max(0.2, bench.rate()),
                             .feeds = random.chance(0.5) ? 1 : 0.8,
                             .repeats = random.chance(0.2) ? 0.9 : 0.05,
                             .duplicates = random.chance(0.3) ? 0.02 : 0,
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

// With the longest frames, both ways, and perhaps after one of a single beat. Only the timer can bring the
// replay.
void fill_beats(Bench& bench, LinkPorts& rtl, bool starts_short) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  fix_frames(plan, rtl.frame_beats());
  PeerEpisode episode(bench, rtl, plan);
  episode.peer.conditions = {.ticks = 0, .vanishes = 1, .frames_out = 1};
  if (starts_short) {
    episode.offer({0, {1, static_cast<std::uint16_t>(rtl.frame_beats()), 0}});
    episode.run_until([&] { return episode.peer.sender().frames_sent() != 0; });
  }
  episode.set_rates(1, 1);
  episode.run_until([&] { return episode.peer.sender().is_full(); });
  episode.pass(8 * Cycle{rtl.frame_beats()});
  episode.drain();
}

// Frames arrive, and their ACKs do not. The first that does frees a full buffer, and later ones overtake a
// replay.
void withhold_acks(Bench& bench, LinkPorts& rtl) {
  PeerEpisode episode(bench, rtl, roomy_plan(rtl.link_shape()));
  const SenderContract& sender = episode.peer.sender();
  for (int round = 0; round < 3; ++round) {
    episode.client.offers = 1;
    episode.peer.conditions = {.ticks = 0, .controls_in = 1};
    episode.run_until([&] { return sender.is_full() || (round != 0 && sender.frames_kept() > kMaxLatency); });
    episode.client.offers = 0;
    episode.pass(kMaxLatency);
    if (round != 0) {
      episode.peer.conditions = {.ready = 0.2, .controls_in = 1};
      episode.run_until([&] { return sender.is_replaying(); });
    }
    episode.peer.conditions.controls_in = 0;
    episode.pass(4 * kMaxLatency);
    episode.drain();
  }
}

// A long timeout runs out three times in a row. Neither new frames, nor a PHY that stops in one, nor ACKs
// that free nothing may delay it.
void wait_out_timeouts(Bench& bench, LinkPorts& rtl) {
  const auto timeout = static_cast<Cycle>(bench.between(4500, 5000));
  LinkPlan plan = roomy_plan(rtl.link_shape());
  fix_frames(plan, rtl.frame_beats());
  PeerEpisode episode(bench, rtl, plan, [&](LinkParameters& settings) { settings.replay_timeout = timeout; });
  episode.client.offers = 0.004;
  episode.peer.conditions = {.vanishes = 1, .repeats = 1, .frames_out = 1};
  for (Cycle left = 4 * timeout; left > 0; left -= kMaxLatency) {
    episode.peer.conditions.ready = bench.random.chance(0.5) ? 1 : 0.02;
    episode.pass(kMaxLatency);
  }
  episode.drain();
}

// Until every bit has been wrong, and the counts of NACKs have wrapped. With a wide window, NACKs come in
// mid-replay.
void lose_many_frames(Bench& bench, LinkPorts& rtl, unsigned window) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  plan.config.replay_frames = std::min(window, rtl.size(1));
  plan.config.replay_timeout_ns = 3 * kMaxLatency;
  plan.config.sequence_bits = 7;
  PeerEpisode episode(bench, rtl, plan);
  episode.set_rates(1, 1);
  episode.peer.client().offers = 0.2;
  episode.peer.conditions = {
      .asks = 1, .vanishes = 0.1, .duplicates = 0.03, .frames_in = 0.2, .frames_out = 0.2};
  episode.pass_frames(2500);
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
  episode.pass_frames(bench.marathon());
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

// Both clients stop until every credit is used, the pool's too, and a training comes with those counts.
void use_up_credits(Bench& bench, LinkPorts& rtl, std::uint16_t most_flits, std::uint64_t most_buffer) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  plan.most_flits = most_flits;
  for (int* const flits : {&plan.config.buffer_flits, &plan.config.shared_flits})
    *flits = static_cast<int>(bench.between(most_buffer / 2, most_buffer - 1));
  PeerEpisode episode(bench, rtl, plan);
  const auto packets = static_cast<Cycle>(2 * (plan.vcs + 1) * most_buffer / most_flits);
  episode.set_rates(1, 0);
  episode.pass((2 * packets) + (16 * kMaxLatency));
  episode.peer.retrain();
  episode.pass(6 * kMaxLatency);
  episode.drain();
}

// Each training cuts frames short both ways, while the client frees what it has gathered.
void retrain_often(Bench& bench, LinkPorts& rtl) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  fix_frames(plan, std::min(8U, rtl.frame_beats()));
  PeerEpisode episode(bench, rtl, plan);
  for (int round = 0; round < 8; ++round) {
    episode.set_rates(1, 0);
    episode.pass(static_cast<Cycle>(bench.between(4 * kMaxLatency, 5 * kMaxLatency)));
    episode.peer.retrain();
    episode.set_rates(1, 1);
    episode.run_until([&] { return !episode.peer.is_training(); });
  }
  episode.drain();
}

// The model believes in a larger buffer. The client frees less than comes, and all stops as soon as that is
// too much.
void overrun_the_design(Bench& bench, LinkPorts& rtl, std::uint16_t most_flits) {
  LinkPlan plan = roomy_plan(rtl.link_shape());
  plan.most_flits = most_flits;
  PeerEpisode episode(bench, rtl, plan, [&](LinkParameters& settings) {
    settings.buffer_flits = most_flits * bench.between(1, 4);
    settings.shared_flits = most_flits * bench.between(0, 4);
  });
  const ReceiverContract& receiver = episode.peer.receiver();
  episode.run_until([&] {
    episode.set_rates(0, receiver.is_overrun() ? 0 : 0.02 / plan.vcs);
    episode.peer.client().offers = receiver.is_overrun() ? 0 : 0.04;
    return receiver.has_flagged_overflow();
  });
}

}  // namespace

void exercise_link_contract(Bench& bench) {
  auto& rtl = bench.make<LinkPorts>();
  while (bench.next_episode()) run_random_episode(bench, rtl);
  for (const Framing framing : {Framing::kPacket, Framing::kFixed})
    bench.direct("has_the_longest_packets", 2000, [&] { send_long_packets(bench, rtl, framing); });
  if (bench.directs(2000)) use_up_credits(bench, rtl, 3, 16);
  if (bench.directs(5000)) use_up_credits(bench, rtl, UINT16_MAX, bit(23));
  if (bench.directs(4000)) retrain_often(bench, rtl);
  for (unsigned turn = 0; turn < 24 && bench.directs(10'000); ++turn)
    overrun_the_design(bench, rtl, turn % 2 == 0 ? 1 : bit(bench.between(2, 16)) - 1);
  for (const unsigned window : {4, 32}) {
    if (bench.directs(30'000)) lose_many_frames(bench, rtl, window);
  }
  const std::uint64_t frames = rtl.size(1);
  bench.direct("waits_out_long_timeouts", 20'000, [&] { wait_out_timeouts(bench, rtl); });
  bench.direct("an_ack_overtakes_a_replay", 4000 + frames, [&] { withhold_acks(bench, rtl); });
  if (bench.directs(2 * frames)) fill_frames(bench, rtl);
  for (const bool starts_short : {false, true}) {
    if (bench.directs(2 * std::uint64_t{rtl.size(2)})) fill_beats(bench, rtl, starts_short);
  }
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
