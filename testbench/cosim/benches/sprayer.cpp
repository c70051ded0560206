#include "models/blocks/cell_sprayer.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/step_follower.h"

namespace flitwise {
namespace {

class SprayerFollower final : public StepFollower<CellSprayer> {
 public:
  using StepFollower::StepFollower;

  void compare(const CellSprayer::Inputs& in, const CellSprayer::Outputs& out) override {
    cell_.put(in.cell);
    flow_.put(in.flow);
    paths_.put(in.paths);
    offset_.put(in.offset);
    path_.put(out.path);
    step(in.cell ? 1 : 0);
  }

  void hold(CellSprayer& twin, const CellSprayer::Inputs& in, Cycle cycles) {
    for (; cycles != 0; --cycles) {
      compare(in, twin.eval(in));
      twin.tick(in);
    }
  }

 private:
  RtlSignal& cell_ = input("cell_i");
  RtlSignal& flow_ = input("flow_i", index_bits(size(0)));
  RtlSignal& paths_ = input("paths_i", std::bit_width(size_up_to(UINT16_MAX, 1)));
  RtlSignal& offset_ = input("offset_i", index_bits(size(1)));
  RtlSignal& path_ = output("path_o", index_bits(size(1)));
};

void direct_sprayer(Bench& bench, SprayerFollower& rtl) {
  const unsigned flows = bench.size(0);
  const unsigned paths = bench.size(1);
  bench.direct("two_rounds_over_all_paths", 2 * std::uint64_t{paths}, [&] {
    CellSprayer twin(flows);
    rtl.hold(twin, {.cell = true, .flow = flows - 1, .paths = paths, .offset = paths - 1}, Cycle{2} * paths);
  });
  bench.direct("each_flow_keeps_its_turn", 4 * std::uint64_t{flows}, [&] {
    CellSprayer twin(flows);
    for (unsigned cell = 0; cell < 3 * flows; ++cell)
      rtl.hold(twin, {.cell = true, .flow = cell % flows, .paths = paths, .offset = cell % flows % paths},
               1 + bench.random.below(2));
  });
}

// A few flows send in bursts, while their paths die and come back. Cycles without a cell carry noise.
void exercise_sprayer(Bench& bench) {
  constexpr unsigned kMostActiveFlows = 12;
  auto& rtl = bench.make<SprayerFollower>();
  const unsigned flows = bench.size(0);
  const unsigned paths = bench.size(1);
  const auto any = [&](std::uint64_t count) { return static_cast<unsigned>(bench.random.below(count)); };
  const auto draw_cell = [&](unsigned flow) {
    const unsigned live = bench.random.chance(0.3) ? paths : 1 + any(paths);
    return CellSprayer::Inputs{.cell = true, .flow = flow, .paths = live, .offset = any(live)};
  };
  while (bench.next_episode()) {
    CellSprayer twin(flows);
    std::vector<CellSprayer::Inputs> active(bench.between(1, kMostActiveFlows));
    for (CellSprayer::Inputs& cell : active) cell = draw_cell(any(flows));
    const double busy = bench.rate();
    const double alternates = bench.rate();
    const double changes = bench.rate() / paths;
    for (unsigned sender = 0; bench.in_episode();) {
      if (bench.random.chance(alternates)) sender = any(active.size());
      CellSprayer::Inputs& next = active[sender];
      if (bench.random.chance(changes)) next = draw_cell(bench.random.chance(0.2) ? any(flows) : next.flow);
      CellSprayer::Inputs in = next;
      if (!bench.random.chance(busy))
        in = {.flow = any(UINT32_MAX), .paths = any(UINT32_MAX), .offset = any(UINT32_MAX)};
      rtl.hold(twin, in, in.cell && bench.random.chance(0.003) ? 2 * kSettlingCycles : 1);
      rtl.maybe_rest(bench, twin.eval({}));
    }
  }
  direct_sprayer(bench, rtl);
}

void place_sprayer(Placement& at) {
  const SystemConfig& config = at.fabric.config();
  if (at.is_gpu() ? !config.has_cells_in_gpus() : !config.has_cells()) return;
  at.whole_chip();
  const auto ports = static_cast<unsigned>(at.fabric.topology().ports(at.chip).size());
  if (auto* const rtl =
          at.make<SprayerFollower>("", Placement::Need::at_least({Router::kSprayedFlows, ports})))
    rtl->follow(at.fabric.chip(at.chip).router.probe);
}

}  // namespace

Block sprayer_block() {
  return {"sprayer",
          "Cell sprayer",
          "<flows>x<paths>",
          "each switch if routing.spread is cell_spray, and then in each GPU too if cells.edge is gpu",
          exercise_sprayer,
          place_sprayer};
}

}  // namespace flitwise
