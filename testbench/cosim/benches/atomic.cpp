#include "models/blocks/atomic_alu.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/step_follower.h"

namespace flitwise {
namespace {

// The RTL numbers the atomics in the order of OpKind.
constexpr auto kFirstAtomic = static_cast<unsigned>(OpKind::kAtomicAdd);
constexpr auto kLastAtomic = static_cast<unsigned>(OpKind::kAtomicXor);

class AtomicFollower final : public StepFollower<AtomicAlu> {
 public:
  using StepFollower::StepFollower;

  void compare(const AtomicAlu::Inputs& in, const AtomicAlu::Outputs& out) override {
    op_.put(static_cast<unsigned>(in.kind) - kFirstAtomic);
    wide_.put(8 * in.bytes == size());
    old_.put(in.old);
    value_.put(in.value);
    compare_.put(in.compare);
    result_.put(out.result);
    step(1);
  }

 private:
  RtlSignal& op_ = input("op_i", std::bit_width(kLastAtomic - kFirstAtomic));
  RtlSignal& wide_ = input("wide_i");
  RtlSignal& old_ = input("old_i", size_up_to(kWordBits));
  RtlSignal& value_ = input("value_i", size());
  RtlSignal& compare_ = input("compare_i", size());
  RtlSignal& result_ = output("result_o", size());
};

void try_each_bit(AtomicFollower& rtl, unsigned width) {
  for (unsigned place = 0; place < 2 * width; ++place) {
    for (const OpKind kind :
         {OpKind::kAtomicAdd, OpKind::kAtomicCas, OpKind::kAtomicMin, OpKind::kAtomicMax}) {
      const Word old = bit(place / 2) - 1;
      const Word other = old ^ bit(place / 2);
      const AtomicAlu::Inputs in{kind, width / (place % 2 == 0 ? 8 : 16), old,
                                 kind == OpKind::kAtomicAdd ? 1 : other, other};
      rtl.compare(in, AtomicAlu::eval(in));
    }
  }
}

// Operands are often corners, equal, one bit apart, or such that their sum just wraps.
void exercise_atomic(Bench& bench) {
  auto& rtl = bench.make<AtomicFollower>();
  const unsigned width = bench.size();
  CoverPoint& operations =
      bench.coverage.point("each_operation_at_each_width", std::size_t{2} * (kLastAtomic - kFirstAtomic + 1));
  const auto around = [&](std::uint64_t number) {
    if (bench.random.chance(0.4)) return bench.number(width);
    return bench.random.chance(0.3) ? number : number ^ bit(bench.random.below(width));
  };
  while (bench.next_episode()) {
    while (bench.in_episode()) {
      const std::uint64_t old = bench.number(width);
      const AtomicAlu::Inputs in{.kind = static_cast<OpKind>(bench.between(kFirstAtomic, kLastAtomic)),
                                 .bytes = bench.random.chance(0.5) ? width / 8 : width / 16,
                                 .old = old,
                                 .value = around(bench.random.chance(0.3) ? -old : old),
                                 .compare = around(old)};
      rtl.compare(in, AtomicAlu::eval(in));
      operations.hit((2 * (static_cast<unsigned>(in.kind) - kFirstAtomic)) + (in.bytes == width / 8 ? 1 : 0));
    }
  }
  bench.direct("each_bit_decides_a_carry_and_a_comparison", 16 * std::uint64_t{width},
               [&] { try_each_bit(rtl, width); });
}

void place_atomic(Placement& at) {
  if (!at.is_gpu()) return;
  at.whole_chip();
  at.serves_few_jobs();
  if (auto* const rtl = at.make<AtomicFollower>("", Placement::Need::exactly({kWordBits})))
    rtl->follow(at.gpu().memory_probe());
}

}  // namespace

Block atomic_block() {
  return {"atomic", "Integer atomic unit", "<bits>", "each GPU", exercise_atomic, place_atomic};
}

}  // namespace flitwise
