// The switch core under its contract. A design may allocate in any way and take any time, as long as packets
// of one input, output and pair of channels keep their order.
#include <deque>
#include <map>

#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/switch_core_pins.h"

namespace flitwise {
namespace {

class CoreContractEpisode {
 public:
  struct Phase {
    double load = 0;
    double heat = 0;  // the share of output 0
    unsigned longest = 1;
    double fills = 0;  // that a channel loses its room in a cycle
    double drains = 0;
    double holds = 0;
  };

  CoreContractEpisode(Bench& bench, SwitchCorePins& rtl)
      : bench_(&bench),
        rtl_(&rtl),
        credits_(radix_, bench.size(2)),
        outputs_(radix_),
        rooms_(std::size_t{radix_} * vcs_) {
    rtl.idle();
    rtl.iterations.put(bench.between(1, kMostRtlIterations));
    rtl.store_and_forward.put(bench.random.chance(0.3));
  }

  void step() {
    drive();
    rtl_->free_step();
    for (unsigned port = 0; port < radix_; ++port) {
      if (rtl_->send.bit_at(port)) check_send(port);
      if (rtl_->releases.bit_at(port)) check_release(port);
    }
    check_deadlines();
    now_ += rtl_->hold.get() == 0 ? 1 : 0;
  }
  bool is_full() const { return std::ranges::max(credits_) == 0 || packets_.size() == kTags; }
  void drain() {
    phase = {.drains = 1};
    while (!packets_.empty() && bench_->goes_on()) step();
  }

  Phase phase;

 private:
  static constexpr std::size_t kTags = 1 << SwitchCorePins::kFieldBits;

  // An input, its channel, an output and its channel.
  using Way = std::array<unsigned, 4>;
  struct Crossing {
    Way way;
    Cycle cycles;
    Cycle pushed;
    std::optional<Cycle> sent{};
    std::optional<Cycle> released{};
  };
  struct Room {
    Cycle last = -1;  // that had some
    Cycle lacked = 0;
    std::uint64_t waiting = 0;
  };
  struct Output {
    std::optional<Cycle> sent;
    Cycle cycles = 0;
  };

  // The flits are only carried, so they can name the packet that is released.
  static Word flits_of(Word tag) { return ~tag % kTags; }
  unsigned below(unsigned end) { return static_cast<unsigned>(bench_->random.below(end)); }
  bool stores() const { return rtl_->store_and_forward.get() != 0; }
  Room& room(unsigned output, unsigned vc) { return rooms_[(vc * radix_) + output]; }

  void drive() {
    Random& random = bench_->random;
    rtl_->hold.put(random.chance(phase.holds));
    for (unsigned i = 0; i < rooms_.size(); ++i) {
      const Bits bits = rtl_->output_room.bits();
      const bool has_room = test(bits, i) ? !random.chance(phase.fills) : random.chance(phase.drains);
      has_room ? set(bits, i) : reset(bits, i);
      (has_room ? rooms_[i].last : rooms_[i].lacked) = now_;
    }
    rtl_->push_nothing();
    for (unsigned input = 0; input < radix_; ++input) {
      if (credits_[input] != 0 && packets_.size() < kTags && random.chance(phase.load)) push(input);
    }
  }

  void push(unsigned input) {
    while (packets_.contains(tag_)) tag_ = (tag_ + 1) % kTags;
    const Way way{input, below(vcs_), bench_->random.chance(phase.heat) ? 0 : below(radix_), below(vcs_)};
    const Cycle cycles = 1 + below(bench_->random.chance(0.001) ? 4 * kMaxLatency : phase.longest);
    packets_.emplace(tag_, Crossing{way, cycles, now_});
    ways_[way].push_back(tag_);
    ++room(way[2], way[3]).waiting;
    longest_ = std::max(longest_, cycles);
    --credits_[input];
    rtl_->push.set_bit(input);
    rtl_->push_input_channel.put(way[1], input);
    rtl_->push_output.put(way[2], input);
    rtl_->push_output_channel.put(way[3], input);
    rtl_->push_tag.put(tag_, input);
    rtl_->push_flits.put(flits_of(tag_), input);
    rtl_->push_cycles.put(cycles, input);
    tag_ = bench_->random.below(kTags);
  }

  void check_send(unsigned port) {
    const Word tag = rtl_->send_tag.get(port);
    const auto found = packets_.find(tag);
    require_rule(found != packets_.end() && !found->second.sent, "sends_each_packet_once",
                 "output {} sends the tag {:#x}, which is not waiting", port, tag);
    Crossing& packet = found->second;
    require_rule(packet.way[2] == port && packet.way[3] == rtl_->send_channel.get(port) &&
                     rtl_->send_flits.get(port) == flits_of(tag),
                 "sends_it_as_it_was_pushed", "{:#x} has another output, channel or length", tag);
    std::deque<Word>& way = ways_[packet.way];
    require_rule(way.front() == tag, "keeps_the_order_of_a_queue", "{:#x} passes {:#x}", tag, way.front());
    way.pop_front();

    Room& its_room = room(port, packet.way[3]);
    const Cycle granted = now_ - (stores() ? packet.cycles : 0);
    require_rule(its_room.last >= std::max<Cycle>(0, granted - kMaxLatency), "sends_only_into_room",
                 "channel {} of output {} has had none", packet.way[3], port);
    Output& output = outputs_[port];
    require_rule(!output.sent || now_ - *output.sent >= (stores() ? packet.cycles : output.cycles),
                 "crosses_one_packet_at_a_time", "output {} is still busy", port);
    require_rule(granted >= packet.pushed, "stores_before_it_forwards", "{:#x} leaves before it has crossed",
                 tag);
    output = {now_, packet.cycles};
    --its_room.waiting;
    packet.sent = last_move_ = now_;
    rtl_->count_transfers(1);
    conclude(tag, packet);
  }

  void check_release(unsigned port) {
    const Word tag = flits_of(rtl_->release_flits.get(port));
    const auto found = packets_.find(tag);
    require_rule(found != packets_.end() && !found->second.released && found->second.way[0] == port &&
                     found->second.way[1] == rtl_->release_channel.get(port),
                 "releases_each_packet_once", "input {} holds no packet of that channel and length", port);
    require_rule(now_ - found->second.pushed >= found->second.cycles, "releases_after_the_crossing",
                 "{:#x} has not had its {} cycles", tag, found->second.cycles);
    found->second.released = now_;
    ++credits_[port];
    conclude(tag, found->second);
  }

  void conclude(Word tag, const Crossing& packet) {
    if (!packet.sent || !packet.released) {
      halves_[tag] = now_ + packet.cycles + kMaxLatency;
      return;
    }
    require_rule(*packet.released + kMaxLatency >= *packet.sent + (stores() ? 0 : packet.cycles),
                 "releases_after_the_crossing", "{:#x} was released while it crossed", tag);
    halves_.erase(tag);
    packets_.erase(tag);
  }

  void check_deadlines() {
    for (const auto& [tag, deadline] : halves_)
      require_rule(now_ <= deadline, "releases_each_packet_once", "{:#x} is sent or released, but not both",
                   tag);
    Cycle able_since = now_;
    for (Room& each : rooms_) {
      if (each.waiting == 0) each.lacked = now_;
      able_since = std::min(able_since, each.lacked);
    }
    const Cycle patience = kMaxLatency + (2 * longest_);
    require_rule(now_ - std::max(last_move_, able_since) <= patience, "sends_what_has_room",
                 "nothing has left for {} cycles", patience);
  }

  Bench* bench_;
  SwitchCorePins* rtl_;
  unsigned radix_ = bench_->size(0);
  unsigned vcs_ = bench_->size(1);
  std::vector<unsigned> credits_;  // by input, in packets
  std::vector<Output> outputs_;
  std::vector<Room> rooms_;
  std::map<Word, Crossing> packets_;  // by tag
  std::map<Way, std::deque<Word>> ways_;
  std::map<Word, Cycle> halves_;  // only sent or only released, and by when both
  Word tag_ = 0;
  Cycle now_ = 0;  // stands still in a hold
  Cycle last_move_ = 0;
  Cycle longest_ = 1;
};

}  // namespace

void exercise_switch_core_contract(Bench& bench) {
  auto& rtl = bench.make<SwitchCorePins>();
  Random& random = bench.random;
  while (bench.next_episode()) {
    CoreContractEpisode episode(bench, rtl);
    for (bool is_first = true; bench.in_episode(); episode.step()) {
      if (!std::exchange(is_first, false) && !random.chance(0.005)) continue;
      episode.phase = {.load = bench.rate() / 2,
                       .heat = random.chance(0.6) ? 0 : bench.rate(),
                       .longest = 1U << random.below(3),
                       .fills = random.chance(0.3) ? 0 : bench.rate() / 4,
                       .drains = random.chance(0.2) ? 0 : bench.rate(),
                       .holds = random.chance(0.7) ? 0 : 0.1};
    }
    if (random.chance(0.3)) episode.drain();
  }
  bench.direct("every_input_is_full", 3 * std::uint64_t{bench.size(2)}, [&] {
    CoreContractEpisode episode(bench, rtl);
    episode.phase = {.load = 1};
    while (!episode.is_full() && bench.goes_on()) episode.step();
    episode.drain();
  });
}

}  // namespace flitwise
