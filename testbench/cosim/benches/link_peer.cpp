// The link controller as the peer of the simulator's link layer, at the far end of a lossy wire. Nothing is
// compared cycle by cycle, so the RTL may have any timing: it must keep the protocol, and every packet must
// arrive once and in order, both ways.
#include <deque>

#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/link_end.h"

namespace flitwise {
namespace {

class PeerEpisode {
 public:
  PeerEpisode(Bench& bench, LinkPorts& rtl)
      : bench_(&bench),
        rtl_(&rtl),
        scene_(bench, rtl, true),
        offers_(scene_.vcs),
        flits_sent_(scene_.vcs),
        flits_freed_(scene_.vcs) {
    rtl.configure(LinkParameters::of(model_.link.port(0)));
    model_.deliver_frame = [this](const Frame& frame) { queue_frame(frame); };
    model_.deliver_control = [this](Time arrival, Control control, bool lost) {
      controls_.emplace_back(arrival, Burst(control));
      if (lost) controls_.back().second.corrupt(bench_->random);
    };
  }

  // Half of the episodes end in mid-traffic. The others go on without losses until all has arrived.
  void run() {
    constexpr Cycle kPatience = 20'000;
    while (bench_->in_episode()) step();
    scene_.draining = bench_->random.chance(0.5);
    while (scene_.draining && !(to_rtl_.is_over() && from_rtl_.is_over() && credits_are_back())) {
      if (cycle_ > last_progress_ + kPatience)
        rtl_->fail(fmt::format("nothing has moved for {} cycles on a sound wire", kPatience));
      step();
    }
  }

 private:
  Time now() const { return cycle_ * kNanosecond; }
  std::uint32_t sequence_mask() const { return (1U << scene_.profile->sequence_bits) - 1; }
  bool credits_are_back() const { return flits_sent_ == flits_freed_; }

  void step() {
    model_.step(cycle_);
    rtl_->idle();
    drive_client();
    drive_phy();
    rtl_->free_step();
    if (rtl_->overflow.get() != 0) rtl_->fail("overflow_o is set, but the model sends only with credits");
    read_client();
    if (rtl_->tx_valid.get() != 0) read_beat();
    if (rtl_->tx_control_ready.get() != 0) read_control();
    ++cycle_;
  }

  // The packets of a replay may be gone, so a frame's beats are kept from its first transmission.
  void queue_frame(const Frame& frame) {
    if (!frame.replayed) {
      model_frames_.push_back(beat_maker_.beats_of(frame));
      for (const Packet* packet = frame.body.packets; packet != nullptr; packet = packet->next)
        flits_sent_[packet->vc] += packet->flits;
    }
    frames_.emplace_back(frame.end, Burst(model_frames_[frame.body.serial]));
    if (frame.corrupted) frames_.back().second.corrupt(bench_->random);
  }

  void drive_client() {
    if (const auto offer = from_rtl_.offer()) offers_[offer->vc].push_back(offer->packet);
    for (unsigned vc = 0; vc < scene_.vcs; ++vc) {
      if (!offers_[vc].empty()) rtl_->put_offer(static_cast<Vc>(vc), offers_[vc].front());
    }
    if (const auto held = to_rtl_.release()) {
      rtl_->release_vc.put(held->vc);
      rtl_->release_flits.put(held->packet.flits);
    }
  }

  void drive_phy() {
    Random& random = bench_->random;
    rtl_->timer_tick.put(1);
    rtl_->tx_ready.put(random.chance(readiness_));
    rtl_->tx_control_ready.put(random.chance(0.3));
    rtl_->tx_control_vc.put(random.below(scene_.vcs));
    if (!controls_.empty() && controls_.front().first <= now()) {
      rtl_->put_control(controls_.front().second);
      controls_.pop_front();
    }
    if (frames_.empty() || frames_.front().first > now() || !random.chance(0.8)) return;
    rtl_->put_beat(frames_.front().second, beats_given_);
    if (++beats_given_ != frames_.front().second.beats()) return;
    frames_.pop_front();
    beats_given_ = 0;
  }

  void read_client() {
    for_each_bit(rtl_->take.bits(), [&](unsigned vc) {
      if (!rtl_->offer_valid.bit_at(vc)) rtl_->fail("take_o is set for a channel with no offer");
      offers_[vc].pop_front();
      last_progress_ = cycle_;
    });
    if (rtl_->deliver_valid.get() == 0) return;
    to_rtl_.arrive(rtl_->deliver_vc.get(), rtl_->deliver.get());
    rtl_->count_transfers(1);
    last_progress_ = cycle_;
  }

  void read_beat() {
    if (rtl_->tx_ready.get() == 0) rtl_->fail("tx_valid_o is set without tx_ready_i");
    beats_.push_back(
        std::bit_cast<Beat>(std::array{rtl_->tx_beat.get(0, 0), rtl_->tx_beat.get(0, kWordBits)}));
    if (beats_.size() > rtl_->frame_beats()) rtl_->fail("a frame has more beats than the shape allows");
    if (rtl_->tx_last.get() == 0) return;
    const std::vector<Beat> beats = std::exchange(beats_, {});
    if (rtl_->tx_crc.get() != Burst(beats).crc()) rtl_->fail("tx_crc_o is not the CRC of the frame");

    const auto sequence = static_cast<std::uint32_t>(beats.back().sequence);
    const std::uint32_t age = (rtl_frames_.size() - sequence) & sequence_mask();
    if (age == 0) rtl_frames_.emplace_back(beats, unpack(beats));
    if (age > std::min<std::size_t>(rtl_frames_.size(), scene_.profile->replay_frames))
      rtl_->fail(fmt::format("frame {} is neither the next new one, nor one that may be replayed", sequence));
    const auto serial = static_cast<std::uint32_t>(rtl_frames_.size() - std::max(age, 1U));
    if (rtl_frames_[serial].first != beats)
      rtl_->fail(fmt::format("the replay of frame {} differs from it", sequence));
    const Time arrival = now() + scene_.profile->timing.latency();
    model_.wire().post({.body = {.packets = rtl_frames_[serial].second, .slots = 1, .serial = serial},
                        .sequence = sequence,
                        .corrupted = scene_.loses(),
                        .head = arrival,
                        .end = arrival});
  }

  Packet* unpack(const std::vector<Beat>& beats) {
    Packet* first = nullptr;
    Packet** tail = &first;
    for (const Beat& beat : beats) {
      if (beat.ends == 0) continue;
      if (beat.vc >= scene_.vcs) rtl_->fail("a packet is on a channel that is not in use");
      *tail = model_.make_packet(beat.vc, std::bit_cast<Descriptor>(beat.descriptor), now());
      tail = &(*tail)->next;
      rtl_->count_transfers(1);
    }
    return first;
  }

  // The model trusts its peer, so nothing that it could not have earned may reach it.
  void read_control() {
    const auto control = std::bit_cast<Control>(rtl_->tx_control.get());
    if (rtl_->tx_control_crc.get() != Burst(control).crc())
      rtl_->fail("tx_control_crc_o is not the CRC of the control");
    if (control.vc() >= scene_.vcs) rtl_->fail("a control is for a channel that is not in use");
    acknowledged_ += (control.expected() - acknowledged_) & sequence_mask();
    if (acknowledged_ > model_frames_.size() || control.expected() > sequence_mask())
      rtl_->fail("a control acknowledges a frame that was not sent");
    std::uint64_t& freed = flits_freed_[control.vc()];
    freed += (control.freed() - freed) & CreditSender::kCountMask;
    if (freed > flits_sent_[control.vc()]) rtl_->fail("a control frees flits that were not sent");
    if (!scene_.loses()) model_.wire().post(now() + scene_.profile->timing.latency(), control);
  }

  Bench* bench_;
  LinkPorts* rtl_;
  LinkScene scene_;
  LinkTraffic to_rtl_{scene_};
  LinkTraffic from_rtl_{scene_};
  LinkEnd model_{"model", scene_, to_rtl_, from_rtl_};
  double readiness_ = 0.2 + (0.8 * bench_->rate());
  Cycle cycle_ = 0;
  Cycle last_progress_ = 0;

  // Towards the RTL, each with its time of arrival.
  std::deque<std::pair<Time, Burst>> frames_;
  std::deque<std::pair<Time, Burst>> controls_;
  std::size_t beats_given_ = 0;
  BeatMaker beat_maker_;
  std::vector<std::vector<Beat>> model_frames_;  // by serial number
  std::vector<std::deque<Descriptor>> offers_;   // by channel, as are the next two
  std::vector<std::uint64_t> flits_sent_;
  std::vector<std::uint64_t> flits_freed_;
  std::uint64_t acknowledged_ = 0;

  // From the RTL.
  std::vector<Beat> beats_;
  std::vector<std::pair<std::vector<Beat>, Packet*>> rtl_frames_;  // by serial number
};

void exercise_link_peer(Bench& bench) {
  auto& rtl = bench.make<LinkPorts>();
  while (bench.next_episode()) PeerEpisode(bench, rtl).run();
}

}  // namespace

Block link_peer_block() {
  return {"link_peer",
          "The link controller as the model's peer, with any timing",
          link_block().sizes,
          "",
          exercise_link_peer,
          nullptr,
          "link"};
}

}  // namespace flitwise
