#include <unordered_map>

#include "models/protocol/packet_pool.h"
#include "models/switch/core_sizes.h"
#include "models/switch/crossbar_core.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/switch_core_pins.h"

namespace flitwise {
namespace {

// Each packet gets a random tag. The RTL has the core's cycles, and before each as many with hold_i as the
// busiest input has arrivals beyond the first.
class SwitchCoreFollower final : public SwitchCorePins {
 public:
  using SwitchCorePins::SwitchCorePins;

  // For a new core, whose first cycle is 0. RTL that `stores` is to send each packet when the model releases
  // its
  // input. No system asks for that, since receive buffers do the storing.
  void start(const SwitchConfig& config, bool stores) {
    iterations.put(rtl_iterations(config));
    store_and_forward.put(stores);
    tags_.clear();
    room_asleep_ = {0, 1};
    core_cycle_ = 0;
  }

  void follow(Probe& core) {
    core.on<CoreEvent::Arrival>([this](const auto& event) { arrivals_.push_back(event); });
    core.on<CoreEvent::Departure>(
        [this](const auto& event) { departures_.emplace_back(event, event.packet->input); });
    core.on<CoreEvent::Release>([this](const auto& event) { releases_.push_back(event); });
    // A submission changes the room only of its own output, which is not granted again in this cycle.
    core.on<CoreEvent::Allocating>([this](const auto& event) { room_awake_ = event.room; });
    core.on<CoreEvent::Sleeping>([this](const auto& event) { room_asleep_ = event.room; });
    core.on<CoreEvent::Stepped>([this](const auto& event) { compare(event.cycle); });
  }

 private:
  void compare(Cycle now) {
    if (now < core_cycle_) fail(fmt::format("the model went back to its cycle {}", now));
    load_idle(room_asleep_);
    repeat(now - core_cycle_);
    core_cycle_ = now + 1;
    load_idle(room_awake_);
    for (load_first_arrivals(); !arrivals_.empty(); load_first_arrivals()) {
      hold.put(1);
      step();
    }
    hold.put(0);
    expect_outputs();
    step(departures_.size());
    departures_.clear();
    releases_.clear();
  }

  void load_idle(const BitMatrix& room) {
    idle();
    for (unsigned vc = 0; vc < room.height(); ++vc) output_room.put(room[vc], vc);
  }

  // Takes one arrival for each input out of arrivals_. The other inputs get noise.
  void load_first_arrivals() {
    push_nothing();
    std::size_t kept = 0;
    for (const CoreEvent::Arrival& arrival : arrivals_) {
      if (push.bit_at(arrival.input)) {
        arrivals_[kept++] = arrival;
      } else {
        load(arrival);
      }
    }
    arrivals_.resize(kept);
  }

  void load(const CoreEvent::Arrival& arrival) {
    if (arrival.cycles >> kFieldBits != 0)
      fail(fmt::format("a crossing of {} cycles is too long for push_cycles_i", arrival.cycles));
    push.set_bit(arrival.input);
    push_input_channel.put(arrival.input_vc, arrival.input);
    push_output.put(arrival.output, arrival.input);
    push_output_channel.put(arrival.output_vc, arrival.input);
    push_flits.put(arrival.flits, arrival.input);
    push_cycles.put(arrival.cycles, arrival.input);
    tags_[arrival.packet] = push_tag.get(arrival.input);
  }

  void expect_send(const CoreEvent::Departure& departure, Word tag) {
    const auto& [packet, port, vc, flits] = departure;
    if (send.bit_at(port)) fail("the model sent two packets to one output");
    send.set_bit(port);
    send_channel.put(vc, port);
    send_tag.put(tag, port);
    send_flits.put(flits, port);
  }

  void expect_outputs() {
    for (const auto& [port, vc, flits] : releases_) {
      if (releases.bit_at(port)) fail("the model released two packets of one input");
      releases.set_bit(port);
      release_channel.put(vc, port);
      release_flits.put(flits, port);
      if (store_and_forward.get() != 0) expect_send(stored_.at(port).first, stored_.at(port).second);
    }
    for (const auto& [departure, input] : departures_) {
      const auto tag = tags_.extract(departure.packet);
      if (tag.empty()) fail("the model sent a packet that it did not hold");
      if (store_and_forward.get() != 0) {
        stored_[input] = {departure, tag.mapped()};
      } else {
        expect_send(departure, tag.mapped());
      }
    }
  }

  Cycle core_cycle_ = 0;  // the next
  std::unordered_map<const Packet*, Word> tags_;
  std::unordered_map<Port, std::pair<CoreEvent::Departure, Word>> stored_;  // by input, with its tag
  // What has passed the core's ports in this cycle.
  std::vector<CoreEvent::Arrival> arrivals_;
  std::vector<std::pair<CoreEvent::Departure, Port>> departures_;  // with its input
  std::vector<CoreEvent::Release> releases_;
  BitMatrix room_awake_{0, 1};
  BitMatrix room_asleep_{0, 1};
};

// One episode: a real core, and in place of the link layer senders that obey credits and transmit queues that
// fill and drain at random. Some episodes leave ports and channels of the RTL unused, as a system may.
class SwitchCoreEpisode final : public LinkService {
 public:
  SwitchCoreEpisode(Bench& bench, SwitchCoreFollower& rtl, bool is_whole)
      : bench_(&bench),
        radix_(is_whole ? bench.size(0) : draw_size(0)),
        vcs_(is_whole ? bench.size(1) : draw_size(1)),
        config_(draw_config()),
        has_giants_(!is_whole && chance(0.1)),
        room_(vcs_, radix_),
        credits_(radix_, bench.size(2)),
        packets_(core_transfers(config_)),
        core_({.config = config_,
               .radix = radix_,
               .vcs = vcs_,
               .longest_flits = UINT16_MAX,
               .clock = Clock(),
               .pipeline = 0,
               .gbyte_per_s = 1,  // a byte takes a cycle
               .spans = &spans_,
               .link = this,
               .policies = &built_in_policies()}) {
    rtl.start(config_, chance(0.3));
    rtl.follow(core_.probe);
  }

  // Like a switch, it steps the core only when something arrives, room changes or the core asks for it.
  void run() {
    for (Cycle cycle = 0; bench_->in_episode();) {
      if (cycle == 0 || chance(0.02)) draw_phase();
      if (chance(0.1)) change_room();
      for (Port input = 0; input < static_cast<Port>(radix_); ++input) {
        for (bool more = chance(phase_.load); more && credits_[input] != 0; more = chance(phase_.burst))
          arrive(cycle, input);
      }
      core_.step(cycle);
      change_room();
      const std::uint64_t pause = chance(0.002) ? bench_->number(20) : chance(0.05) ? below(10) : 0;
      cycle = std::min(core_.next_event(cycle), cycle + 1 + static_cast<Cycle>(pause));
    }
  }

  // No output has room until every input is full.
  void fill_and_drain() {
    Cycle cycle = 0;
    for (; credits_.front() != 0 && bench_->goes_on(); core_.step(cycle++)) {
      for (Port input = 0; input < static_cast<Port>(radix_); ++input) arrive(cycle, input);
    }
    phase_.drains = 1;
    change_room();
    while (std::ranges::min(credits_) != bench_->size(2) && bench_->goes_on()) core_.step(cycle++);
  }

  void submit(Cycle /*cycle*/, Port port, Packet* packet) override {
    if (chance(phase_.fills)) flitwise::reset(room_[packet->vc], port);
    packets_.give_back(packet);
  }
  void release(Cycle /*cycle*/, Port port, Vc /*vc*/, unsigned /*flits*/) override { ++credits_[port]; }
  const BitMatrix& room() const override { return room_; }

 private:
  struct Phase {
    double load = 0;
    double burst = 0;  // of one more arrival at the same input
    double heat = 0;   // the share of the hot output
    Port hot = 0;
    unsigned longest = 1;  // in cycles
    double fills = 0;      // that a packet takes the room of its channel
    double drains = 0;     // that room returns in a cycle
  };

  bool chance(double probability) { return bench_->random.chance(probability); }
  unsigned below(unsigned end) { return static_cast<unsigned>(bench_->random.below(end)); }
  unsigned draw_size(unsigned index) {
    return chance(0.8) ? bench_->size(index) : 1 + below(bench_->size(index));
  }

  SwitchConfig draw_config() {
    SwitchConfig config;

    config.iterations = static_cast<int>(bench_->between(1, kMostRtlIterations));
    return config;
  }

  void draw_phase() {
    phase_ = {.load = bench_->rate(),
              .burst = chance(0.5) ? 0 : 0.6 * bench_->rate(),
              .heat = chance(0.6) ? 0 : bench_->rate(),
              .hot = static_cast<Port>(below(radix_)),
              .longest = 1U << below(4),
              .fills = chance(0.3) ? 0 : bench_->rate(),
              .drains = bench_->rate()};
  }

  // Room also goes without a packet of the core's: the reduction unit shares the transmit queues.
  void change_room() {
    for (unsigned vc = 0; vc < vcs_; ++vc) {
      for (unsigned port = 0; port < radix_; ++port) {
        if (chance(phase_.drains)) set(room_[vc], port);
        if (chance(phase_.fills / 8)) flitwise::reset(room_[vc], port);
      }
    }
  }

  // A few crossings outlast a turn of the core's wheel, and giants the episode.
  unsigned draw_cycles() {
    if (has_giants_ && chance(0.01)) return bench_->number(SwitchCoreFollower::kFieldBits);
    return chance(0.002) ? bench_->between(1, 2) * kWordBits + below(3) - 1 : 1 + below(phase_.longest);
  }

  void arrive(Cycle cycle, Port input) {
    --credits_[input];
    Packet* const packet = packets_.take();
    packet->stamp = Clock().edge(cycle);
    packet->input = input;
    packet->vc = static_cast<Vc>(below(vcs_));
    packet->flits = static_cast<std::uint16_t>(bench_->number(SwitchCoreFollower::kFieldBits));
    packet->wire_bytes = static_cast<std::uint16_t>(draw_cycles());
    const Port output = chance(phase_.heat) ? phase_.hot : static_cast<Port>(below(radix_));
    core_.accept(packet, output, static_cast<Vc>(below(vcs_)));
  }

  Bench* bench_;
  unsigned radix_;
  unsigned vcs_;
  SwitchConfig config_;
  bool has_giants_;
  Phase phase_;
  BitMatrix room_;
  std::vector<unsigned> credits_;  // by input, in packets
  PacketPool packets_;
  SpanTable spans_;
  CrossbarCore core_;
};

void exercise_switch_core(Bench& bench) {
  if (bench.checks_contract()) return exercise_switch_core_contract(bench);
  auto& rtl = bench.make<SwitchCoreFollower>();
  while (bench.next_episode()) SwitchCoreEpisode(bench, rtl, false).run();
  bench.direct("every_input_is_full", 3 * std::uint64_t{bench.size(2)},
               [&] { SwitchCoreEpisode(bench, rtl, true).fill_and_drain(); });
}

void place_switch_core(Placement& at) {
  if (!at.is_switch() || at.switch_config().architecture != Architecture::kVoq) return;
  const SwitchConfig& config = at.switch_config();
  at.whole_chip();
  const auto radix = static_cast<unsigned>(at.fabric.topology().ports(at.chip).size());
  unsigned entries = 0;
  for (Port port = 0; port < static_cast<Port>(radix); ++port)
    entries = std::max(entries, most_packets_at(at, port));
  const auto need = Placement::Need::at_least({radix, at.fabric.link_vcs(), entries});
  if (auto* const rtl = at.make<SwitchCoreFollower>("", need)) {
    rtl->start(config, false);
    rtl->follow(at.its_switch().core().probe);
  }
}

}  // namespace

Block switch_core_block() {
  return {"switch_core",
          "Switch core with virtual output queues",
          "<radix>x<channels>x<entries>",
          "each switch whose switch.architecture is voq",
          exercise_switch_core,
          place_switch_core,
          Contract::kScoreboard};
}

}  // namespace flitwise
