#include "models/blocks/resequencer.h"

#include <mutex>

#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/step_follower.h"

namespace flitwise {
namespace {

// The RTL sees the low bits of the twin's numbers.
class ResequencerFollower final : public StepFollower<ResequencerPorts> {
 public:
  using StepFollower::StepFollower;

  void compare(const ResequencerPorts::Inputs& in, const ResequencerPorts::Outputs& out) override {
    cell_.put(in.cell);
    sequence_.put(in.sequence);
    cells_.put(in.cells);
    pop_.put(in.pop);
    completes_.put(out.completes);
    ready_.put(out.ready);
    oldest_.put(out.oldest);
    step(in.pop && out.ready ? 1 : 0);
  }

 private:
  RtlSignal& cell_ = input("cell_i");
  RtlSignal& sequence_ = input("sequence_i", size_up_to(32, 1));
  RtlSignal& cells_ = input("cells_i", size_up_to(32, 2));
  RtlSignal& pop_ = input("pop_i");
  RtlSignal& completes_ = output("completes_o");
  RtlSignal& ready_ = output("ready_o");
  RtlSignal& oldest_ = output("oldest_o", size(1));
};

// The sender's view of a packet, kept as the twin's item.
struct SprayedPacket {
  std::uint32_t cells = 0;  // 0 until the first is sent
  std::uint32_t sent = 0;
};

// Cells come in any order within a reach that each episode draws, and now and then from the far end of the
// window. The reader may be slow enough for every slot to fill, and may give packets up. Cycles without a
// cell carry noise.
void run_random_cells(Bench& bench, ResequencerFollower& rtl) {
  constexpr std::uint64_t kMostReach = 32;
  constexpr std::uint64_t kMostCells = 15;

  const unsigned slots = bench.size(0);
  const std::uint64_t longest = bit(bench.size(2)) - 1;
  while (bench.next_episode()) {
    Resequencer<SprayedPacket> twin;
    const std::uint64_t reach = std::min<std::uint64_t>(slots, bench.between(1, kMostReach));
    const std::uint64_t usual = std::min(longest, bench.between(1, kMostCells));
    const double busy = bench.rate();
    const double reads = bench.rate();
    const double gives_up = bench.random.chance(0.4) ? 0 : bench.rate() / 4;
    while (bench.in_episode()) {
      const ResequencerPorts::Outputs state = twin.eval({});
      rtl.maybe_rest(bench, state);
      ResequencerPorts::Inputs in{.sequence = static_cast<std::uint32_t>(bench.random()),
                                  .cells = static_cast<std::uint32_t>(bench.number(32)),
                                  .pop = bench.random.chance(state.ready ? reads : gives_up)};
      const std::uint64_t age =
          bench.random.chance(0.02) ? bench.number(32) % slots : bench.random.below(reach);
      const auto sequence = static_cast<std::uint32_t>(state.oldest + age);
      SprayedPacket& packet = twin.item(sequence);
      if (packet.cells == 0)
        packet.cells = bench.between(1, gives_up != 0 && bench.random.chance(0.05) ? longest : usual);
      if (packet.sent < packet.cells && bench.random.chance(busy)) {
        ++packet.sent;
        in = {.cell = true, .sequence = sequence, .cells = packet.cells, .pop = in.pop};
      }
      const ResequencerPorts::Outputs out = twin.eval(in);
      rtl.compare(in, out);
      twin.tick(in, out);
    }
  }
}

// So many packets come in a window at a time, the newest first and each cell in its turn, and then leave.
void pass_windows(Bench& bench, ResequencerFollower& rtl, std::uint64_t packets, std::uint32_t window,
                  std::uint32_t cells) {
  Resequencer<SprayedPacket> twin;
  const auto step = [&](const ResequencerPorts::Inputs& in) {
    const ResequencerPorts::Outputs out = twin.eval(in);
    rtl.compare(in, out);
    twin.tick(in, out);
  };
  for (std::uint32_t oldest = 0; oldest < packets && bench.goes_on(); oldest += window) {
    for (std::uint64_t cell = 0; cell < std::uint64_t{cells} * window; ++cell)
      step({.cell = true,
            .sequence = oldest + window - 1 - static_cast<std::uint32_t>(cell % window),
            .cells = cells});
    for (Cycle left = oldest == 0 ? kSettlingCycles : 0; left != 0; --left) step({});
    for (std::uint32_t left = window; left != 0; --left) step({.pop = true});
  }
  step({});
}

void exercise_resequencer(Bench& bench) {
  auto& rtl = bench.make<ResequencerFollower>();
  run_random_cells(bench, rtl);
  const unsigned slots = bench.size(0);
  const std::uint32_t longest = std::min(bit(bench.size(2)) - 1, bench.marathon());
  const std::uint64_t numbers = std::min(bit(bench.size(1)) + 1, bench.marathon());
  bench.direct("all_slots_are_whole", 3 * std::uint64_t{slots},
               [&] { pass_windows(bench, rtl, slots, slots, std::min(2U, longest)); });
  bench.direct("longest_packet_completes", longest, [&] { pass_windows(bench, rtl, 1, 1, longest); });
  bench.direct("numbers_wrap_or_pass_16_bits", 2 * numbers,
               [&] { pass_windows(bench, rtl, numbers, std::min(slots, 3U), 1); });
}

// A flow gets its instance when it begins. It may hold all of its egress's reassembly buffer.
void follow_flows(Placement& at, const std::string& place, CellEdge& edge) {
  constexpr std::uint32_t kLongestPacket = std::numeric_limits<decltype(Packet::wire_bytes)>::max();
  const CellProfile& profile = edge.profile();
  const auto need = Placement::Need::at_least(
      {profile.reassembly_packets, index_bits(profile.reassembly_packets),
       static_cast<unsigned>(std::bit_width(ceil_div(kLongestPacket, profile.payload_bytes)))});
  at.reserve(place, need);
  const auto flows = std::make_shared<std::map<std::pair<GpuId, Vc>, ResequencerFollower*>>();
  edge.egress.probe.on<CellEgress::FlowBegan>([&at, place, need, flows](const CellEgress::FlowBegan& flow) {
    // Chips may run on several threads, and all share the list of instances.
    static std::mutex making;
    const std::scoped_lock lock(making);
    (*flows)[{flow.src, flow.vc}] =
        at.make<ResequencerFollower>(fmt::format("{}.from{}.vc{}", place, flow.src, flow.vc), need);
  });
  edge.egress.probe.on<CellEgress::Resequenced>([flows](const CellEgress::Resequenced& flow) {
    if (auto* const rtl = flows->at({flow.src, flow.vc})) rtl->compare(flow.step.in, flow.step.out);
  });
}

void place_resequencer(Placement& at) {
  if (!at.fabric.config().has_cells()) return;
  if (at.is_switch()) {
    for (const Port port :
         at.ports_with([&](Port each) { return at.its_switch().cell_edge(each) != nullptr; }))
      follow_flows(at, fmt::format(".{}", port), *at.its_switch().cell_edge(port));
  } else if (CellEdge* const edge = at.gpu().cell_edge()) {
    at.whole_chip();
    follow_flows(at, "", *edge);
  }
}

}  // namespace

Block resequencer_block() {
  return {"resequencer",
          "Cell resequencer",
          "<slots>x<sequence bits>x<cell count bits>",
          "each GPU if routing.spread is cell_spray, or in its switch port if cells.edge is switch",
          exercise_resequencer,
          place_resequencer};
}

}  // namespace flitwise
