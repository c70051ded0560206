#include <unordered_map>

#include "models/switch/switch_events.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/crossbar_needs.h"

namespace flitwise {
namespace {

using PacketQueues = LinkedQueues<Packet>;

// The twin links the packets themselves. The RTL gets a random word for each, and must give the same back.
class QueuesFollower final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void forget_packets() { words_.clear(); }

  // An operation takes a cycle of the RTL, which so runs ahead of a chip that makes several at once.
  void compare(Cycle earliest, const PacketQueues& twin, const PacketQueues::Inputs& in) {
    idle();
    for (unsigned queue = 0; queue < twin.queues(); ++queue) {
      if (!twin.empty(queue)) occupied_.set_bit(queue);
    }
    full_.put(words_.size() == size(1));
    expect(twin.eval({}));
    repeat(earliest - cycle());

    const PacketQueues::Outputs out = twin.eval(in);
    const Word word = noise()();
    expect(out);
    push_.put(in.push != nullptr);
    push_queue_.put(in.push_queue);
    push_data_.put(word);
    pop_.put(in.pop);
    pop_queue_.put(in.pop_queue);
    step(in.pop ? 1 : 0);
    if (in.pop) words_.erase(out.front);
    if (in.push != nullptr) words_[in.push] = word;
  }

  // Leaves out what the RTL's outputs do not allow yet, since a design may be slower than the twin.
  PacketQueues::Inputs allowed(PacketQueues::Inputs in) {
    idle();
    pop_queue_.put(in.pop_queue);
    peek();
    in.pop = in.pop && front_valid_.get() != 0;
    if (!in.pop && full_.get() != 0) in.push = nullptr;
    return in;
  }

  void follow(Probe& core, Port port) {
    core.on<CoreEvent::Allocating>([this](const CoreEvent::Allocating& event) { core_cycle_ = event.cycle; });
    core.on<CoreEvent::Arrival>([this, port](const CoreEvent::Arrival& event) {
      if (event.input == port)
        compare(core_cycle_, *event.queues,
                {.push = event.packet, .push_queue = event.queue, .pop_queue = event.queue});
    });
    core.on<CoreEvent::Granted>([this, port](const CoreEvent::Granted& event) {
      if (event.input == port) compare(event.cycle, event.queues, {.pop = true, .pop_queue = event.queue});
    });
  }

 private:
  static constexpr unsigned kDataBits = 16;

  void expect(const PacketQueues::Outputs& out) {
    if (out.front != nullptr && !words_.contains(out.front)) fail("the model's front was never pushed");
    front_valid_.put(out.front != nullptr);
    front_data_.put(out.front != nullptr ? words_[out.front] : 0);
  }

  Cycle core_cycle_ = 0;  // of its latest step
  std::unordered_map<const Packet*, Word> words_;
  RtlSignal& push_ = input("push_i");
  RtlSignal& push_queue_ = input("push_queue_i", index_bits(size()));
  RtlSignal& push_data_ = input("push_data_i", kDataBits);
  RtlSignal& pop_ = input("pop_i");
  RtlSignal& pop_queue_ = input("pop_queue_i", index_bits(size()));
  RtlSignal& front_valid_ = output("front_valid_o");
  RtlSignal& front_data_ = output("front_data_o", kDataBits);
  RtlSignal& occupied_ = output("occupied_o", size());
  RtlSignal& full_ = output("full_o");
};

// As the switch does it, in place of tick().
void take_queue_short_cuts(PacketQueues& twin, const PacketQueues::Inputs& in) {
  const Packet* const front = twin.front(in.pop_queue);
  if (in.pop) check(twin.pop(in.pop_queue) == front, "the model popped another packet than its front");
  if (in.push == nullptr) return;
  if (twin.empty(in.push_queue)) {
    twin.push_first(in.push_queue, in.push);
  } else {
    twin.push(in.push_queue, in.push);
  }
}

class QueuesOwner {
 public:
  QueuesOwner(Bench& bench, QueuesFollower& rtl)
      : bench_(&bench), rtl_(&rtl), twin_(bench.size(0)), packets_(bench.size(1) + 1) {
    rtl.forget_packets();
    for (Packet& packet : packets_) unused_.push_back(&packet);
  }

  // It has its own rates, and so fills or drains the buffer, which shuffles the free list. Some keep to one
  // queue.
  void run_phase() {
    Bench& bench = *bench_;
    const unsigned queues = twin_.queues();
    const double pushes = bench.rate();
    const double pops = bench.rate();
    const double heat = bench.rate();
    const auto hot = static_cast<unsigned>(bench.random.below(queues));
    const auto some_queue = [&] {
      return bench.random.chance(heat) ? hot : static_cast<unsigned>(bench.random.below(queues));
    };
    for (auto left = bench.between(1, 8 * std::min(bench.size(1), 64U)); left != 0 && bench.in_episode();
         --left) {
      unsigned selected = some_queue();
      const bool wants_pop = bench.random.chance(pops);
      for (unsigned tried = 0; wants_pop && tried < queues && twin_.empty(selected); ++tried)
        selected = (selected + 1) % queues;
      step(bench.random.chance(pushes), some_queue(), wants_pop, selected,
           static_cast<Cycle>(bench.random.chance(0.005) ? bench.number(11) : 0));
      if (bench.random.chance(0.003)) rest(selected);
    }
  }

  // Deals every entry over so many queues, the last ones, and exchanges one while it is full.
  void fill_and_drain(unsigned queues) {
    const unsigned last = twin_.queues() - 1;
    while (unused_.size() > 1 && bench_->goes_on())
      step(true, last - ((unused_.size() - 2) % queues), false, last);
    rest(last);
    step(true, last, true, last);
    for (unsigned queue = last + 1 - queues; queue <= last; ++queue) {
      while (!twin_.empty(queue) && bench_->goes_on()) step(false, 0, true, queue);
    }
    rest(last);
  }

 private:
  void rest(unsigned selected) {
    for (Cycle left = kSettlingCycles; left != 0; --left) step(false, 0, false, selected);
  }

  void step(bool pushes, unsigned push_queue, bool pops, unsigned pop_queue, Cycle gap = 0) {
    const PacketQueues::Inputs wanted{.push = pushes ? unused_.back() : nullptr,
                                      .push_queue = push_queue,
                                      .pop = pops && !twin_.empty(pop_queue),
                                      .pop_queue = pop_queue};
    PacketQueues::Inputs in = wanted;
    if (bench_->checks_contract()) in = rtl_->allowed(wanted);
    if (!in.pop && unused_.size() == 1) in.push = nullptr;
    if (in.push != nullptr) unused_.pop_back();
    if (in.pop) unused_.push_back(twin_.front(in.pop_queue));
    PacketQueues::skip(gap);
    rtl_->compare(rtl_->cycle() + gap, twin_, in);
    if (bench_->random.chance(0.5)) {
      twin_.tick(in);
    } else {
      take_queue_short_cuts(twin_, in);
    }
  }

  Bench* bench_;
  QueuesFollower* rtl_;
  PacketQueues twin_;
  std::vector<Packet> packets_;  // one to spare: a popped one is not free for the push of the same cycle
  std::vector<Packet*> unused_;
};

void exercise_queues(Bench& bench) {
  auto& rtl = bench.make<QueuesFollower>();
  while (bench.next_episode()) {
    QueuesOwner owner(bench, rtl);
    while (bench.in_episode()) owner.run_phase();
  }
  const std::uint64_t cycles = 2 * std::uint64_t{bench.size(1)};
  bench.direct("one_queue_fills_the_buffer", cycles, [&] { QueuesOwner(bench, rtl).fill_and_drain(1); });
  bench.direct("all_queues_fill_it_twice", 2 * cycles, [&] {
    QueuesOwner owner(bench, rtl);
    for (int turn = 0; turn < 2; ++turn) owner.fill_and_drain(bench.size(0));
  });
}

void place_queues(Placement& at) {
  if (!at.is_switch() || !at.switch_config().has_allocator()) return;
  const SwitchConfig& config = at.switch_config();
  const auto radix = static_cast<unsigned>(at.fabric.topology().ports(at.chip).size());
  const unsigned queues = at.fabric.link_vcs() * (config.architecture == Architecture::kVoq ? radix : 1);
  for (const Port port : at.ports()) {
    const auto need = Placement::Need::at_least({queues, most_packets_at(at, port)});
    if (auto* const rtl = at.make<QueuesFollower>(fmt::format(".{}", port), need))
      rtl->follow(at.its_switch().core().probe, port);
  }
}

}  // namespace

Block queues_block() {
  return {"queues",
          "Linked-list queues in a shared buffer",
          "<queues>x<entries>",
          "each input of a switch whose switch.architecture is input_fifo or voq",
          exercise_queues,
          place_queues};
}

}  // namespace flitwise
