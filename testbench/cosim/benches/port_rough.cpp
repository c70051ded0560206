#include <fmt/format.h>

#include "testbench/cosim/benches/port_episodes.h"
#include "testbench/cosim/benches/wire_image.h"

namespace flitwise {
namespace {

// A port, and what it sends.
struct RoughEnd {
  RoughEnd(PortScene& scene, PortPins& own, PortPins& other)
      : pins(&own),
        traffic(scene, own, other, 0.05),
        cable(scene.cable - 1, Random(scene.bench->random(), "cable")) {}

  PortPins* pins;
  PortTraffic traffic;
  BeatCable cable;
  std::deque<WireBeat> changes;  // to the next beats; one that is not valid drops its beat
  bool is_cut = false;
  bool was_up = false;
  bool is_ready = false;  // as its training slots say
  std::uint64_t beats = 0;
  std::uint64_t errors_seen = 0;
};

class RoughEpisode {
 public:
  enum class Trouble : std::uint8_t { kNoise, kSlips, kLanes, kOutages };

  RoughEpisode(Bench& bench, PortPins& rtl, PortPins& peer, Trouble trouble, PortScene::Kind kind)
      : bench_(&bench),
        trouble_(trouble),
        scene_(bench, kind, trouble == Trouble::kLanes ? 1 : kPortLanes),
        image_(scene_.profile.phy, scene_.vcs, false),
        ends_{{{scene_, rtl, peer}, {scene_, peer, rtl}}} {
    scene_.may_slip = trouble == Trouble::kSlips;
    // Every slip is noticed, so NACKs alone must bring the replays.
    if (scene_.may_slip) scene_.profile.link.replay_timeout = UINT16_MAX * kNanosecond;
    rtl.configure(scene_);
    peer.configure(scene_);
    peer.reset();
    // So their codewords are not in step.
    for (std::uint64_t lead = bench.random.below(kCodewordSlots); lead != 0; --lead) peer.free_step();
  }

  void run() {
    wait_until_up();
    set_mode(PortTraffic::Mode::kRandom);
    for (int round = 0; round < 3; ++round) {
      set_noise(trouble_ == Trouble::kNoise || bench_->random.chance(0.2));
      make_trouble();
    }
    set_noise(false);
    fill_one_wire();
    drain();
    if (!scene_.profile.link.pauses && scene_.profile.link.buffer_flits < 200) check_credits();
  }

  // The design's frames are lost until it can keep no more. Then they are replayed into a buffer that nobody
  // empties.
  void fill_buffers(unsigned longest_flits) {
    scene_.longest_flits = longest_flits;
    wait_until_up();
    pass(scene_.round_trip);
    ends_[0].is_cut = true;
    set_mode(PortTraffic::Mode::kFilling);
    wait_until_quiet(scene_.round_trip / 2);
    const std::size_t credits = scene_.vcs * (scene_.profile.link.buffer_flits / longest_flits);
    require_rule(
        ends_[0].traffic.frames_out() >= std::min<std::size_t>(bench_->size(2), credits) || is_interrupted(),
        "keeps_all_its_frames", "it stops at {}", ends_[0].traffic.frames_out());
    ends_[0].is_cut = false;
    wait_until_quiet(scene_.round_trip + (2 * Clock().ceil(scene_.profile.link.replay_timeout)));
    if (is_interrupted()) return;
    for (const RoughEnd& end : ends_) end.traffic.check_credits();
    drain();
  }

  // Frames that a paused peer refuses are no reason to give up.
  void stay_paused() {
    wait_until_up();
    set_mode(PortTraffic::Mode::kFilling);
    pass(2 * timeout() * scene_.profile.link.max_replays);
    for (RoughEnd& end : ends_) end.pins->max_replays.put(UINT8_MAX - 1);
    drain();
  }

 private:
  static constexpr Cycle kPatience = 60;

  bool is_interrupted() const { return ends_[0].pins->is_interrupted(); }
  bool both_are(bool up) const { return ends_[0].was_up == up && ends_[1].was_up == up; }
  RoughEnd& any_end() { return ends_.at(bench_->random.below(2)); }
  RoughEnd& other_than(const RoughEnd& end) { return ends_.at(&end == ends_.data() ? 1 : 0); }
  Cycle timeout() const {
    return std::min(2 * scene_.round_trip, Clock().ceil(scene_.profile.link.replay_timeout));
  }

  void set_mode(PortTraffic::Mode mode) {
    for (RoughEnd& end : ends_) end.traffic.mode = mode;
  }
  void set_lanes(Word lanes) {
    for (RoughEnd& end : ends_) end.pins->lanes.put(lanes);
  }
  // Up to about one codeword in three is lost.
  void set_noise(bool is_noisy) {
    for (RoughEnd& end : ends_) {
      const double ber = is_noisy ? 1.8e-3 + (1e-3 * bench_->random.uniform()) : 0;
      end.cable.set_noise({ber, is_noisy && bench_->random.chance(0.5) ? 0.5 : 0});
    }
  }

  void send(RoughEnd& end) {
    WireBeat beat = end.pins->sent();
    end.beats += beat.valid ? 1 : 0;
    // A codeword's first slot lies behind its lead, and starts with its type and flags.
    constexpr Word kReadyTraining = 0x0103;
    if (beat.valid && beat.first) end.is_ready = ((beat.bits[0] >> 10) & 0xffff) == kReadyTraining;
    if (beat.valid && !end.changes.empty() && (beat.first || !end.changes.front().first)) {
      for (std::size_t w = 0; w < beat.bits.size(); ++w) beat.bits.at(w) ^= end.changes.front().bits.at(w);
      beat.valid = end.changes.front().valid;
      end.changes.pop_front();
    }
    beat.valid = beat.valid && !end.is_cut;
    other_than(end).pins->receive(end.cable.carry(beat));
  }

  void tick() {
    const bool were_up = both_are(true);
    for (RoughEnd& end : ends_) end.traffic.drive();
    for (RoughEnd& end : ends_) end.pins->free_step();
    for (RoughEnd& end : ends_) {
      send(end);
      end.traffic.observe();
      end.errors_seen += end.pins->rx_error.get();
      const bool is_up = end.pins->up.get() != 0;
      require_rule(!end.was_up || is_up || may_go_down_, "goes_down_only_with_cause", "up_o has fallen");
      end.was_up = is_up;
      end.pins->retrain.put(0);
    }
    if (were_up && both_are(true)) return;
    for (RoughEnd& end : ends_) end.traffic.excuse_losses();
  }
  void pass(Cycle cycles) {
    for (; cycles != 0 && !is_interrupted(); --cycles) tick();
  }
  template <class IsDone>
  Cycle wait(const char* rule, Cycle most, IsDone is_done) {
    Cycle waited = 0;
    for (; !is_done() && !is_interrupted(); ++waited) {
      require_rule(waited != most, rule, "it has not in {} cycles", most);
      tick();
    }
    return waited;
  }
  template <class IsDone>
  void wait_until_trained(IsDone is_done) {
    wait("trains", kPatience * scene_.round_trip, is_done);
  }
  void drain() {
    set_mode(PortTraffic::Mode::kDraining);
    wait("drains_its_traffic", kPatience * scene_.round_trip,
         [&] { return ends_[0].traffic.is_drained() && ends_[1].traffic.is_drained(); });
  }
  void wait_until_quiet(Cycle cycles) {
    for (Cycle quiet = 0; quiet < cycles && !is_interrupted(); ++quiet) {
      tick();
      for (const RoughEnd& end : ends_) quiet = any(std::as_const(end.pins->tx_left).bits()) ? 0 : quiet;
    }
  }
  void wait_until_up() {
    wait_until_trained([&] { return both_are(true); });
  }

  // A codeword that the decoder passes though it is wrong, or one that has lost its beats. Neither may go
  // unnoticed.
  void slip() {
    // On a busy wire only a frame's CRC is likely to object.
    set_mode(bench_->random.chance(0.7) ? PortTraffic::Mode::kFlooding : PortTraffic::Mode::kRandom);
    pass(scene_.round_trip / 2);
    RoughEnd& end = any_end();
    Bytes wrong(std::size_t{kCodewordSlots} * kFlitBytes);
    // An error in the last slot is found only in the cycle of the verdict.
    const std::size_t reach = bench_->random.chance(0.5) ? kFlitBytes : wrong.size();
    wrong[wrong.size() - 1 - bench_->random.below(reach)] = bit(bench_->random.below(8));
    const CodewordBeats changes = image_.encode(wrong, 0);
    end.changes.assign(changes.begin(), changes.end());
    if (bench_->random.chance(0.3)) end.changes.at(bench_->between(1, kCodewordSlots - 1)).valid = false;
    const std::uint64_t before = other_than(end).errors_seen;
    wait("notices_a_wrong_codeword", scene_.round_trip + (2 * Cycle{kCodewordSlots}),
         [&] { return other_than(end).errors_seen != before; });
    pass(static_cast<Cycle>(bench_->between(1, scene_.round_trip)));
  }

  // Codewords whose parity alone is beyond repair, with sound ones between.
  void spoil_parities() {
    for (RoughEnd& end : ends_) spoil_parities(end);
    pass(std::ssize(ends_[0].changes) + scene_.round_trip);
  }
  void spoil_parities(RoughEnd& end) {
    for (int left = 12; left != 0; --left) {
      CodewordBeats changes = image_.encode(Bytes(std::size_t{kCodewordSlots} * kFlitBytes), 0);
      if (bench_->random.chance(0.25))
        changes.back().bits = {~Word{0}, ~Word{0}, bit(kBeatBits % kWordBits) - 1};
      end.changes.insert(end.changes.end(), changes.begin(), changes.end());
    }
  }

  void lose_lanes() {
    const Word lanes = bench_->between(1, kPortLanes - 1);
    const auto cycles = static_cast<Cycle>(kPortLanes * bench_->between(50, 150));
    set_lanes(lanes);
    spoil_parities();
    const std::uint64_t before = ends_[0].beats;
    pass(cycles);
    require_rule(ends_[0].beats - before == cycles * lanes / kPortLanes || is_interrupted(),
                 "keeps_to_its_lanes", "{} lanes have sent {} beats in {} cycles", lanes,
                 ends_[0].beats - before, cycles);
    if (bench_->random.chance(0.5)) {
      set_noise(false);
      drain();
      set_mode(PortTraffic::Mode::kRandom);
    }
    set_lanes(kPortLanes);
  }

  // With no ACK at all, the sender replays as often as it may, and then gives up.
  void cut_until_given_up() {
    RoughEnd& end = any_end();
    end.traffic.mode = PortTraffic::Mode::kDraining;
    set_noise(false);
    wait("drains_its_traffic", kPatience * scene_.round_trip, [&] { return end.traffic.is_drained(); });
    pass(scene_.round_trip + timeout());
    const auto replays = static_cast<Cycle>(bench_->between(1, 2));
    end.pins->max_replays.put(replays);
    end.is_cut = true;
    end.traffic.mode = PortTraffic::Mode::kFilling;
    wait("sends_what_it_can", scene_.round_trip, [&] { return end.traffic.frames_out() != 0; });
    // Byte 2 of a control slot is in its ACK, which counts only in a sound codeword.
    Bytes wrong_acks(std::size_t{kCodewordSlots} * kFlitBytes);
    for (unsigned slot = 0; slot < kCodewordSlots; ++slot) wrong_acks[(slot * kFlitBytes) + 2] = 1;
    const CodewordBeats changes = image_.encode(wrong_acks, 0);
    for (Cycle left = replays * timeout() / kCodewordSlots; left != 0; --left)
      other_than(end).changes.insert(other_than(end).changes.end(), changes.begin(), changes.end());
    const Cycle waited = wait("gives_up_after_its_replays",
                              ((replays + 1) * (timeout() + scene_.slack)) + (4 * Cycle{kCodewordSlots}),
                              [&] { return !end.was_up; });
    require_rule(waited + scene_.slack >= (replays + 1) * timeout() || is_interrupted(),
                 "gives_up_after_its_replays", "it has after {} cycles", waited);
    end.pins->max_replays.put(scene_.profile.link.max_replays);
    end.is_cut = false;
    end.traffic.mode = PortTraffic::Mode::kRandom;
  }

  // The first end that is ready starts again, or never hears that the other is ready too.
  void disturb_training() {
    wait_until_trained([&] { return ends_[0].is_ready || ends_[1].is_ready; });
    RoughEnd& first = ends_.at(ends_[0].is_ready ? 0 : 1);
    RoughEnd& other = other_than(first);
    const bool starts_again = bench_->random.chance(0.5);
    first.pins->retrain.put(starts_again);
    other.is_cut = !starts_again;
    pass(scene_.round_trip);
    other.is_cut = false;
  }

  // Either end takes the other down with it.
  void outage() {
    pass(static_cast<Cycle>(bench_->between(1, scene_.round_trip)));
    may_go_down_ = true;
    RoughEnd& end = any_end();
    if (const std::uint64_t kind = bench_->random.below(3); kind == 0) {
      cut_until_given_up();
    } else if (kind == 1) {
      end.pins->retrain.put(1);
    } else {
      set_lanes(0);
      pass(static_cast<Cycle>(bench_->between(1, 200)));
      set_lanes(kPortLanes);
    }
    const Cycle start = end.pins->cycle();
    wait("goes_down_with_its_peer", kPatience * scene_.round_trip, [&] { return both_are(false); });
    if (bench_->random.chance(0.7)) disturb_training();
    wait_until_up();
    require_rule(end.pins->cycle() - start >= scene_.round_trip || is_interrupted(), "trains",
                 "it has too soon");
    pass(scene_.round_trip);
    wait_until_up();
    may_go_down_ = false;
  }

  // Only one way is busy, so that wire has no idle slot, and no news to carry.
  void fill_one_wire() {
    ends_[0].traffic.mode = PortTraffic::Mode::kFlooding;
    ends_[1].traffic.mode = PortTraffic::Mode::kDraining;
    pass(scene_.round_trip + timeout());
    set_mode(PortTraffic::Mode::kRandom);
  }

  void make_trouble() {
    if (trouble_ == Trouble::kSlips) {
      slip();
      // Poisoned packets then stay in their buffers.
      set_mode(PortTraffic::Mode::kFilling);
      spoil_parities();
      set_mode(PortTraffic::Mode::kFlooding);
      spoil_parities();
    } else if (trouble_ == Trouble::kLanes) {
      lose_lanes();
    } else if (trouble_ == Trouble::kOutages) {
      outage();
    } else {
      pass(2 * scene_.round_trip);
    }
  }

  void check_credits() {
    pass(scene_.round_trip + timeout());
    set_mode(PortTraffic::Mode::kFilling);
    wait_until_quiet(scene_.round_trip + timeout());
    if (is_interrupted()) return;
    for (const RoughEnd& end : ends_) end.traffic.check_credits();
  }

  Bench* bench_;
  Trouble trouble_;
  PortScene scene_;
  WireImage image_;
  std::array<RoughEnd, 2> ends_;
  bool may_go_down_ = false;
};

}  // namespace

void run_rough_episode(Bench& bench, PortPins& rtl, PortPins& peer, std::uint64_t turn) {
  RoughEpisode(bench, rtl, peer, static_cast<RoughEpisode::Trouble>(turn % 4), PortScene::Kind::kRough).run();
}

void run_port_limits(Bench& bench, PortPins& rtl, PortPins& peer) {
  const auto episode = [&](PortScene::Kind kind) {
    return RoughEpisode(bench, rtl, peer, RoughEpisode::Trouble::kNoise, kind);
  };
  const std::uint64_t cycles = 6 * std::uint64_t{bench.size(0)} * bench.size(1);
  bench.direct("replays_a_full_buffer", cycles, [&] { episode(PortScene::Kind::kRoomy).fill_buffers(2); });
  bench.direct("fills_the_buffers_with_long_packets", cycles,
               [&] { episode(PortScene::Kind::kRoomy).fill_buffers(kPortMaxFlits); });
  bench.direct("outlasts_a_long_pause", 5000, [&] { episode(PortScene::Kind::kCramped).stay_paused(); });
}

}  // namespace flitwise
