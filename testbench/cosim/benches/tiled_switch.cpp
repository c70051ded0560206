#include <deque>
#include <unordered_map>

#include "models/protocol/packet_pool.h"
#include "models/routing/policies.h"
#include "models/switch/core_sizes.h"
#include "models/switch/tiled_core.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/switch_scoreboard.h"

namespace flitwise {
namespace {

// The simulator's tiled core gets each packet a cycle after its head is first offered to the RTL, and each
// flit is due at the RTL's output a cycle after the core has moved it. Under the contract the scoreboard
// alone judges.
class TiledEpisode final : public LinkService {
 public:
  TiledEpisode(Bench& bench, SwitchPins& rtl)
      : bench_(&bench),
        rtl_(&rtl),
        radix_(bench.size(0)),
        vcs_(bench.size(2)),
        room_(vcs_, radix_),
        inputs_(rtl.channels),
        outputs_(radix_),
        scoreboard_(rtl),
        core_({.config = config_of(bench),
               .radix = radix_,
               .vcs = vcs_,
               .longest_flits = kLongestFlits,
               .clock = Clock(),
               .pipeline = 0,
               .gbyte_per_s = 1,
               .spans = &spans_,
               .link = this,
               .policies = &built_in_policies()}) {}

  void run() {
    for (draw_phase(); bench_->in_episode(); step()) {
      if (bench_->random.chance(0.005)) draw_phase();
    }
    if (bench_->checks_contract() && bench_->random.chance(0.5)) drain();
  }

  void send_all_to_all() {
    phase_ = {.opens = 1};
    for (unsigned shift = 0; shift < radix_; ++shift) {
      shift_ = shift;
      for (unsigned flits = 2 * vcs_; flits != 0; --flits) step();
    }
    drain();
  }

  // No output has room until no input has been ready for a while.
  void fill_and_drain() {
    phase_ = {.load = 1, .longest = kLongestFlits, .opens = 0};
    for (Cycle held = 0; held < kMaxLatency && bench_->goes_on();) held = step() == 0 ? held + 1 : 0;
    drain();
  }

  void submit(Cycle /*cycle*/, Port port, Packet* packet) override {
    outputs_[port] = std::move(flits_.extract(packet).mapped());
    packets_.give_back(packet);
  }
  void release(Cycle /*cycle*/, Port /*port*/, Vc /*vc*/, unsigned /*flits*/) override {}
  const BitMatrix& room() const override { return room_; }

 private:
  static constexpr unsigned kLongestFlits = 15;

  using Flit = SwitchFlit;
  struct Phase {
    double load = 0;
    double heat = 0;  // the share of the hot outputs, which are neighbours
    unsigned hot = 0;
    unsigned longest = 2;
    double blocks = 0;   // that a channel loses its room in a cycle
    double opens = 0.1;  // that it gets it back
  };

  // Returns the flits that have gone in.
  unsigned step() {
    expect_outputs();
    change_room();
    for (Packet* const packet : arriving_) core_.accept(packet, packet->output, packet->vc);
    arriving_.clear();
    core_.step(cycle_);
    for (unsigned channel = 0; channel < inputs_.size(); ++channel) offer(channel);
    shift_.reset();
    rtl_->ignore(rtl_->in_ready);
    rtl_->step();
    if (rtl_->is_interrupted()) return 0;
    scoreboard_.observe();
    ++cycle_;
    unsigned taken = 0;
    for (unsigned channel = 0; channel < inputs_.size(); ++channel) {
      if (rtl_->in_valid.get(channel) == 0 || rtl_->in_ready.get(channel) == 0) continue;
      inputs_[channel].pop_front();
      ++taken;
    }
    return taken;
  }

  void drain() {
    phase_ = {.opens = 1};
    while (!scoreboard_.is_drained() && bench_->goes_on()) step();
  }

  static SwitchConfig config_of(const Bench& bench) {
    SwitchConfig config;
    config.architecture = Architecture::kTiled;
    config.wire_cycles = 3;
    config.tile_ports = bench.size(1);
    config.row_flits = config.column_flits = bench.size(3);
    return config;
  }

  void draw_phase() {
    phase_ = {
        .load = bench_->rate() / 4,
        .heat = bench_->random.chance(0.5) ? 0 : bench_->rate(),
        .hot = static_cast<unsigned>(bench_->random.below(radix_)),
        .longest = bench_->random.chance(0.5) ? kLongestFlits : static_cast<unsigned>(bench_->between(2, 4)),
        .blocks = bench_->random.chance(0.4) ? 0 : bench_->rate() / 8};
  }

  void change_room() {
    for (unsigned channel = 0; channel < inputs_.size(); ++channel) {
      const Bits ports = room_[channel % vcs_];
      const bool has_room = test(ports, channel / vcs_) ? !bench_->random.chance(phase_.blocks)
                                                        : bench_->random.chance(phase_.opens);
      has_room ? set(ports, channel / vcs_) : reset(ports, channel / vcs_);
      rtl_->out_room.put(has_room, channel);
    }
  }

  // Now and then it is none, for which the reference takes the first.
  std::uint64_t draw_output() {
    Random& random = bench_->random;
    if (!bench_->checks_contract() && random.chance(0.01))
      return std::max<std::uint64_t>(radix_, bench_->number(16));
    return (random.chance(phase_.heat) ? phase_.hot + random.below(2) : random()) % radix_;
  }

  void add_packet(unsigned channel, std::uint64_t dst) {
    std::deque<Flit> flits(bench_->between(2, phase_.longest),
                           {.bytes = {}, .vc = channel % vcs_, .is_last = false});
    for (Flit& flit : flits) std::ranges::generate(flit.bytes, std::ref(bench_->random));
    flits.back().is_last = true;
    kDstField.put(flits.front().bytes, dst);
    kSrcField.put(flits.front().bytes, channel / vcs_);
    inputs_[channel].insert(inputs_[channel].end(), flits.begin(), flits.end());
    const auto output = static_cast<Port>(dst < radix_ ? dst : 0);
    scoreboard_.expect(output, flits);
    if (bench_->checks_contract()) return;
    Packet* const packet = arriving_.emplace_back(packets_.take());
    packet->stamp = Clock().edge(cycle_);
    packet->input = static_cast<Port>(channel / vcs_);
    packet->output = output;
    packet->vc = static_cast<Vc>(channel % vcs_);
    packet->wire_bytes = packet->flits = static_cast<std::uint16_t>(flits.size());
    flits_[packet] = std::move(flits);
  }

  void offer(unsigned channel) {
    const std::deque<Flit>& flits = inputs_[channel];
    if (shift_) add_packet(channel, ((channel / vcs_) + *shift_) % radix_);
    if (flits.size() < kLongestFlits && bench_->random.chance(phase_.load))
      add_packet(channel, draw_output());
    rtl_->in_valid.put(!flits.empty(), channel);
    rtl_->in_last.put(flits.empty() ? bench_->random() : Word{flits.front().is_last}, channel);
    if (!flits.empty()) rtl_->in_data.put_bytes(flits.front().bytes, channel);
  }

  void expect_outputs() {
    rtl_->out_valid.clear();
    for (unsigned port = 0; port < radix_; ++port) {
      if (outputs_[port].empty()) {
        rtl_->ignore(rtl_->out_last, port);
        rtl_->ignore(rtl_->out_data, port);
        continue;
      }
      const Flit& flit = outputs_[port].front();
      rtl_->out_valid.put(1, (port * vcs_) + flit.vc);
      rtl_->out_last.put(flit.is_last, port);
      rtl_->out_data.put_bytes(flit.bytes, port);
      outputs_[port].pop_front();
    }
  }

  Bench* bench_;
  SwitchPins* rtl_;
  unsigned radix_;
  unsigned vcs_;
  Phase phase_;
  BitMatrix room_;
  std::vector<std::deque<Flit>> inputs_;   // by port and channel
  std::vector<std::deque<Flit>> outputs_;  // by port
  SwitchScoreboard scoreboard_;
  Cycle cycle_ = 0;
  std::optional<unsigned>
      shift_;  // from its input to the output of a packet for each channel, in the next step
  std::vector<Packet*> arriving_;
  std::unordered_map<const Packet*, std::deque<Flit>> flits_;
  SpanTable spans_;
  PacketPool packets_{core_transfers(config_of(*bench_))};
  TiledCore core_;
};

void exercise_tiled_switch(Bench& bench) {
  auto& rtl = bench.make<SwitchPins>();
  while (bench.next_episode()) TiledEpisode(bench, rtl).run();
  bench.direct("each_input_reaches_each_output", 8 * std::uint64_t{rtl.channels},
               [&] { TiledEpisode(bench, rtl).send_all_to_all(); });
  bench.direct("every_input_is_held_back", 20 * std::uint64_t{bench.size(3)},
               [&] { TiledEpisode(bench, rtl).fill_and_drain(); });
}

}  // namespace

Block tiled_switch_block() {
  return {"tiled_switch",
          "Tiled switch with payload and cut-through",
          "<radix>x<ports of a tile>x<channels>x<flits of a buffer>",
          "",
          exercise_tiled_switch,
          nullptr,
          Contract::kScoreboard};
}

}  // namespace flitwise
