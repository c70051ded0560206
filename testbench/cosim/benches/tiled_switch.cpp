#include <deque>
#include <unordered_map>

#include "models/protocol/packet_pool.h"
#include "models/routing/policies.h"
#include "models/switch/core_sizes.h"
#include "models/switch/tiled_core.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {
namespace {

class SwitchPins final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  const unsigned channels = size(0) * size(2);  // of all ports
  RtlSignal& in_valid = input("in_valid_i", 1, channels);
  RtlSignal& in_last = input("in_last_i", 1, channels);
  RtlSignal& in_data = input("in_data_i", kFlitBits, channels);
  RtlSignal& out_room = input("out_room_i", 1, channels);
  RtlSignal& in_ready = output("in_ready_o", 1, channels);
  RtlSignal& out_valid = output("out_valid_o", 1, channels);
  RtlSignal& out_last = output("out_last_o", 1, size(0));
  RtlSignal& out_data = output("out_data_o", kFlitBits, size(0));
};

// The simulator's tiled core gets each packet a cycle after its head is first offered to the RTL, and each
// flit is due at the RTL's output a cycle after the core has moved it.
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
    for (Cycle cycle = 0; bench_->in_episode(); ++cycle) {
      if (cycle == 0 || bench_->random.chance(0.005)) draw_phase();
      const unsigned moved = expect_outputs();
      change_room();
      for (Packet* const packet : arriving_) core_.accept(packet, packet->output, packet->vc);
      arriving_.clear();
      core_.step(cycle);
      for (unsigned channel = 0; channel < inputs_.size(); ++channel) offer(cycle, channel);
      rtl_->ignore(rtl_->in_ready);
      rtl_->step(moved);
      for (unsigned channel = 0; channel < inputs_.size(); ++channel) {
        if (rtl_->in_valid.get(channel) != 0 && rtl_->in_ready.get(channel) != 0)
          inputs_[channel].pop_front();
      }
    }
  }

  void submit(Cycle /*cycle*/, Port port, Packet* packet) override {
    outputs_[port] = std::move(flits_.extract(packet).mapped());
    packets_.give_back(packet);
  }
  void release(Cycle /*cycle*/, Port /*port*/, Vc /*vc*/, unsigned /*flits*/) override {}
  const BitMatrix& room() const override { return room_; }

 private:
  static constexpr unsigned kLongestFlits = 15;

  struct Flit {
    std::array<std::uint8_t, kFlitBytes> bytes;
    Vc vc;
    bool is_last;
  };
  struct Phase {
    double load = 0;
    double heat = 0;  // the share of the hot outputs, which are neighbours
    unsigned hot = 0;
    unsigned longest = 0;
    double blocks = 0;  // that a channel loses its room in a cycle
  };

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
      const bool has_room =
          test(ports, channel / vcs_) ? !bench_->random.chance(phase_.blocks) : bench_->random.chance(0.1);
      has_room ? set(ports, channel / vcs_) : reset(ports, channel / vcs_);
      rtl_->out_room.put(has_room, channel);
    }
  }

  // Now and then it names no output, and takes the first.
  void add_packet(Cycle cycle, unsigned channel) {
    Random& random = bench_->random;
    const std::uint64_t legal =
        (random.chance(phase_.heat) ? phase_.hot + random.below(2) : random()) % radix_;
    const std::uint64_t dst =
        random.chance(0.01) ? std::max<std::uint64_t>(radix_, bench_->number(16)) : legal;
    Packet* const packet = arriving_.emplace_back(packets_.take());
    packet->stamp = Clock().edge(cycle);
    packet->input = static_cast<Port>(channel / vcs_);
    packet->output = static_cast<Port>(dst < radix_ ? dst : 0);
    packet->vc = static_cast<Vc>(channel % vcs_);
    packet->wire_bytes = packet->flits = static_cast<std::uint16_t>(bench_->between(2, phase_.longest));
    std::deque<Flit>& flits = flits_[packet];
    for (unsigned i = 0; i < packet->flits; ++i) {
      flits.push_back({.bytes = {}, .vc = packet->vc, .is_last = i + 1 == packet->flits});
      for (std::uint8_t& byte : flits.back().bytes) byte = static_cast<std::uint8_t>(random());
    }
    kDstField.put(flits.front().bytes, dst);
    inputs_[channel].insert(inputs_[channel].end(), flits.begin(), flits.end());
  }

  void offer(Cycle cycle, unsigned channel) {
    const std::deque<Flit>& flits = inputs_[channel];
    if (flits.size() < kLongestFlits && bench_->random.chance(phase_.load)) add_packet(cycle, channel);
    rtl_->in_valid.put(!flits.empty(), channel);
    rtl_->in_last.put(flits.empty() ? bench_->random() : Word{flits.front().is_last}, channel);
    if (!flits.empty()) rtl_->in_data.put_bytes(flits.front().bytes, channel);
  }

  unsigned expect_outputs() {
    unsigned moved = 0;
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
      ++moved;
    }
    return moved;
  }

  Bench* bench_;
  SwitchPins* rtl_;
  unsigned radix_;
  unsigned vcs_;
  Phase phase_;
  BitMatrix room_;
  std::vector<std::deque<Flit>> inputs_;   // by port and channel
  std::vector<std::deque<Flit>> outputs_;  // by port
  std::vector<Packet*> arriving_;
  std::unordered_map<const Packet*, std::deque<Flit>> flits_;
  SpanTable spans_;
  PacketPool packets_{core_transfers(config_of(*bench_))};
  TiledCore core_;
};

void exercise_tiled_switch(Bench& bench) {
  auto& rtl = bench.make<SwitchPins>();
  while (bench.next_episode()) TiledEpisode(bench, rtl).run();
}

}  // namespace

Block tiled_switch_block() {
  return {"tiled_switch",
          "Tiled switch with payload and cut-through",
          "<radix>x<ports of a tile>x<channels>x<flits of a buffer>",
          "",
          exercise_tiled_switch,
          nullptr};
}

}  // namespace flitwise
