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

// The run starts with two rounds in which all request.
void exercise_arbiter(Bench& bench) {
  auto& rtl = bench.make<ArbiterFollower>();
  const unsigned width = bench.size();
  Mask request = empty_mask(width);
  while (bench.next_episode()) {
    RrArbiter twin;
    const double taken = bench.rate();
    while (bench.in_episode()) {
      const bool saturates = rtl.cycle() < Cycle{2} * width;
      if (saturates || bench.random.chance(0.7)) bench.fill(request, width, saturates ? 1 : bench.rate());
      const RrArbiter::Inputs in{.request = request, .commit = saturates || bench.random.chance(taken)};
      const RrArbiter::Outputs out = twin.eval(in);
      const auto gap = static_cast<Cycle>(bench.random.chance(0.01) ? bench.number(11) : 0);
      RrArbiter::skip(gap);
      rtl.compare(rtl.cycle() + gap, in, out);
      twin.tick(in, out);
    }
  }
}

// A wider arbiter serves its first requests in the same order.
void place_arbiter(Placement& at) {
  if (at.is_gpu() || !at.fabric.config().switches.has_allocator()) return;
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
