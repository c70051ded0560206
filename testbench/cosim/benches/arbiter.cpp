#include "models/blocks/rr_arbiter.h"
#include "testbench/cosim/benches/blocks.h"

namespace flitwise {
namespace {

class ArbiterFollower final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void compare(Cycle now, const RrArbiter::Inputs& in, const RrArbiter::Outputs& out) {
    idle_until(now);
    request_.put(in.request);
    commit_.put(in.commit);
    valid_.put(out.valid);
    index_.put(out.index);
    step(in.commit && out.valid ? 1 : 0);
  }

  std::optional<unsigned> winner() const {
    return valid_.get() != 0 ? std::optional(index_.get()) : std::nullopt;
  }

  // The one that chooses among the virtual channels of an input.
  void follow(Probe& core, Port port) {
    core.on<CoreEvent::Granted>([this, port](const CoreEvent::Granted& event) {
      if (event.input == port)
        compare(event.cycle, {.request = {&event.channels, 1}, .commit = true},
                {.valid = true, .index = event.winner});
    });
  }

 private:
  RtlSignal& request_ = input("request_i", size());
  RtlSignal& commit_ = input("commit_i");
  RtlSignal& valid_ = output("valid_o");
  RtlSignal& index_ = output("index_o", index_bits(size()));
};

// Its owner. It looks only at the ports, which in lockstep are the twin's.
class ArbiterOwner {
 public:
  ArbiterOwner(Bench& bench, ArbiterFollower& rtl)
      : request(empty_mask(bench.size())), bench_(&bench), rtl_(&rtl) {}

  // Returns the request that has been served.
  std::optional<unsigned> step(bool commits, Cycle gap = 0) {
    const RrArbiter::Inputs in{.request = request, .commit = commits};
    const RrArbiter::Outputs out = twin_.eval(in);
    RrArbiter::skip(gap);
    rtl_->compare(rtl_->cycle() + gap, in, out);
    twin_.tick(in, out);
    return commits ? rtl_->winner() : std::nullopt;
  }

  // A commit comes every so many cycles, and the other requests stay or change. The contract bounds the wait.
  void hold_until_served(unsigned held, unsigned period, bool others_change) {
    const double density = bench_->rate();
    for (unsigned cycle = 1; bench_->goes_on(); ++cycle) {
      if (others_change) bench_->fill(request, rtl_->size(), density);
      set(request, held);
      if (step(cycle % period == 0) == held) return;
    }
  }

  Mask request;

 private:
  Bench* bench_;
  ArbiterFollower* rtl_;
  RrArbiter twin_;
};

void exercise_arbiter(Bench& bench) {
  auto& rtl = bench.make<ArbiterFollower>();
  const unsigned width = bench.size();
  while (bench.next_episode()) {
    ArbiterOwner owner(bench, rtl);
    const double taken = bench.rate();
    while (bench.in_episode()) {
      if (bench.random.chance(0.7)) bench.fill(owner.request, width, bench.rate());
      owner.step(bench.random.chance(taken),
                 static_cast<Cycle>(bench.random.chance(0.01) ? bench.number(11) : 0));
      if (bench.random.chance(0.02))
        owner.hold_until_served(bench.random.below(width), bench.between(1, 4), bench.random.chance(0.5));
    }
  }
  bench.direct("grants_pass_16_bits", bench.marathon(), [&] {
    ArbiterOwner owner(bench, rtl);
    for (const std::uint64_t end = rtl.transfers() + bench.marathon();
         rtl.transfers() < end && bench.goes_on();)
      owner.hold_until_served(bench.random.below(width), 1, true);
    bench.fill(owner.request, width, 1);
    for (unsigned held = 0; held < width; ++held) owner.hold_until_served(held, 1, false);
  });
  for (const double rivals : {0, 1}) {
    bench.direct(rivals == 0 ? "each_request_is_served_alone" : "each_request_is_served_among_all", width,
                 [&] {
                   ArbiterOwner owner(bench, rtl);
                   for (unsigned held = 0; held < width; ++held) {
                     bench.fill(owner.request, width, rivals);
                     owner.hold_until_served(held, 1, false);
                   }
                 });
  }
}

// A wider arbiter serves its first requests in the same order.
void place_arbiter(Placement& at) {
  if (!at.is_switch() || !at.switch_config().has_allocator()) return;
  const auto need = Placement::Need::at_least({at.fabric.link_vcs()});
  for (const Port port : at.ports()) {
    if (auto* const rtl = at.make<ArbiterFollower>(fmt::format(".{}", port), need))
      rtl->follow(at.its_switch().core().probe, port);
  }
}

}  // namespace

Block arbiter_block() {
  return {"arbiter",        "Round-robin arbiter",
          "<requests>",     "each input of a switch whose switch.architecture is input_fifo or voq",
          exercise_arbiter, place_arbiter};
}

}  // namespace flitwise
