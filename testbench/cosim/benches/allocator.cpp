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
  bool has_matched(unsigned input, unsigned output) const { return match_.bit_at(input, output); }

 private:
  RtlSignal& iterations_ = setting("iterations_i", std::bit_width(kMostRtlIterations));
  RtlSignal& request_ = input("request_i", size(), size());
  RtlSignal& input_ready_ = input("input_ready_i", size());
  RtlSignal& output_ready_ = input("output_ready_i", size());
  RtlSignal& commit_ = input("commit_i", size());
  RtlSignal& match_ = output("match_o", size(), size());
  RtlSignal& first_iteration_ = output("first_iteration_o", size());
};

class AllocatorOwner {
 public:
  AllocatorOwner(Bench& bench, AllocatorFollower& rtl)
      : bench_(&bench), rtl_(&rtl), twin_(radix_, bench.between(1, kMostRtlIterations)) {
    rtl.set_iterations(twin_.iterations());
  }

  // Sparse requests exercise wrap-around, and dense ones the later iterations.
  void step_at_random() {
    Bench& bench = *bench_;
    request_at_random(bench.rate() * (bench.random.chance(0.5) ? 1 : 2.0 / radix_));
    for (Mask& mask : masks_) bench.fill(mask, radix_, bench.random.chance(0.5) ? 1 : bench.rate());
    step(static_cast<Cycle>(bench.random.chance(0.01) ? bench.number(11) : 0));
  }
  void request_at_random(double density) {
    for (unsigned row = 0; row < radix_; ++row) bench_->fill(request_[row], radix_, density);
  }
  void request_shifted(unsigned shift) {
    request_at_random(0);
    for (unsigned row = 0; row < radix_; ++row) set(request_[row], (row + shift) % radix_);
  }

  // All ports are ready, and every match is taken. The contract bounds the wait.
  void hold_until_served() {
    for (Mask& mask : masks_) bench_->fill(mask, radix_, 1);
    std::vector<std::pair<unsigned, unsigned>> waiting;
    for (unsigned row = 0; row < radix_; ++row)
      for_each_bit(std::as_const(request_)[row], [&](unsigned input) { waiting.emplace_back(input, row); });
    while (!waiting.empty() && bench_->goes_on()) {
      step(0);
      std::erase_if(waiting, [&](const auto& pair) { return rtl_->has_matched(pair.first, pair.second); });
    }
  }

 private:
  void step(Cycle gap) {
    const IslipAllocator::Inputs in{
        .request = request_.rows(), .input_ready = masks_[0], .output_ready = masks_[1], .commit = masks_[2]};
    IslipAllocator::skip(gap);
    twin_.eval(in, out_);
    rtl_->compare(rtl_->cycle() + gap, in, out_);
    twin_.tick(in, out_);
  }

  Bench* bench_;
  AllocatorFollower* rtl_;
  unsigned radix_ = bench_->size();
  IslipAllocator twin_;
  BitMatrix request_{radix_, radix_};
  std::array<Mask, 3> masks_{empty_mask(radix_), empty_mask(radix_), empty_mask(radix_)};
  IslipAllocator::Outputs out_{radix_};
};

void exercise_allocator(Bench& bench) {
  auto& rtl = bench.make<AllocatorFollower>();
  const unsigned radix = bench.size();
  while (bench.next_episode()) {
    AllocatorOwner owner(bench, rtl);
    while (bench.in_episode()) {
      owner.step_at_random();
      if (bench.random.chance(0.1 / radix)) owner.hold_until_served();
    }
  }
  bench.direct("each_pair_is_served_alone", radix, [&] {
    AllocatorOwner owner(bench, rtl);
    for (unsigned shift = 0; shift < radix; ++shift) {
      owner.request_shifted(shift);
      owner.hold_until_served();
    }
  });
  // While all pointers are still in step.
  bench.direct("each_pair_is_served_among_all", 2 * std::uint64_t{radix}, [&] {
    AllocatorOwner owner(bench, rtl);
    owner.request_at_random(1);
    owner.hold_until_served();
  });
}

void place_allocator(Placement& at) {
  if (!at.is_switch() || !at.switch_config().has_allocator()) return;
  const SwitchConfig& config = at.switch_config();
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
