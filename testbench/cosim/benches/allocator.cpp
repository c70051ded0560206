#include "models/blocks/islip_allocator.h"
#include "models/routing/islip_policy.h"
#include "models/switch/crossbar_core.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/crossbar_needs.h"

namespace flitwise {
namespace {

class AllocatorFollower final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void set_iterations(unsigned iterations) { iterations_.put(iterations); }

  void compare(Cycle now, const IslipAllocator::Inputs& in, const IslipAllocator::Outputs& out) {
    idle_until(now);
    // The stale rows of outputs that are not ready go in too: the RTL has to ignore them as the twin does.
    for (unsigned row = 0; row < size(); ++row) request_.put(in.request[row], row);
    input_ready_.put(in.input_ready);
    output_ready_.put(in.output_ready);
    commit_.put(in.commit);
    unsigned committed = 0;
    for (const IslipAllocator::Match& pair : out.matches()) {
      match_.set_bit(pair.input, pair.output);
      if (pair.first_iteration) first_iteration_.set_bit(pair.input);
      if (commit_.bit_at(pair.input)) ++committed;
    }
    step(committed);
  }

 private:
  RtlSignal& iterations_ = setting("iterations_i", std::bit_width(kMostRtlIterations));
  RtlSignal& request_ = input("request_i", size(), size());
  RtlSignal& input_ready_ = input("input_ready_i", size());
  RtlSignal& output_ready_ = input("output_ready_i", size());
  RtlSignal& commit_ = input("commit_i", size());
  RtlSignal& match_ = output("match_o", size(), size());
  RtlSignal& first_iteration_ = output("first_iteration_o", size());
};

// Sparse requests exercise wrap-around, and dense ones the later iterations. The run starts with every port
// asking for every other, while all pointers are still in step.
void exercise_allocator(Bench& bench) {
  auto& rtl = bench.make<AllocatorFollower>();
  const unsigned radix = bench.size();
  BitMatrix request(radix, radix);
  std::array masks{empty_mask(radix), empty_mask(radix), empty_mask(radix)};
  const IslipAllocator::Inputs in{
      .request = request.rows(), .input_ready = masks[0], .output_ready = masks[1], .commit = masks[2]};
  IslipAllocator::Outputs out(radix);
  while (bench.next_episode()) {
    IslipAllocator twin(radix, bench.between(1, kMostRtlIterations));
    rtl.set_iterations(twin.iterations());
    while (bench.in_episode()) {
      const bool saturates = rtl.cycle() < radix;
      const double density = saturates ? 1 : bench.rate() * (bench.random.chance(0.5) ? 1 : 2.0 / radix);
      for (unsigned row = 0; row < radix; ++row) bench.fill(request[row], radix, density);
      for (Mask& mask : masks)
        bench.fill(mask, radix, saturates || bench.random.chance(0.5) ? 1 : bench.rate());
      const auto gap = static_cast<Cycle>(bench.random.chance(0.01) ? bench.number(11) : 0);
      IslipAllocator::skip(gap);
      twin.eval(in, out);
      rtl.compare(rtl.cycle() + gap, in, out);
      twin.tick(in, out);
    }
  }
}

void place_allocator(Placement& at) {
  const SwitchConfig& config = at.fabric.config().switches;
  if (at.is_gpu() || !config.has_allocator()) return;
  at.whole_chip();
  const unsigned iterations = rtl_iterations(config);
  auto& islip = dynamic_cast<IslipPolicy&>(dynamic_cast<CrossbarCore&>(at.its_switch().core()).allocator());
  const auto radix = static_cast<unsigned>(at.fabric.topology().ports(at.chip).size());
  if (auto* const rtl = at.make<AllocatorFollower>("", Placement::Need::exactly({radix}))) {
    rtl->set_iterations(iterations);
    islip.probe.on<IslipPolicy::Allocated>(
        [rtl](const IslipPolicy::Allocated& event) { rtl->compare(event.cycle, event.in, event.out); });
  }
}

}  // namespace

Block allocator_block() {
  return {"allocator",        "iSLIP allocator",
          "<radix>",          "each switch whose switch.architecture is input_fifo or voq",
          exercise_allocator, place_allocator};
}

}  // namespace flitwise
