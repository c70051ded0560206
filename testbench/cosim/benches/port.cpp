#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/port_episodes.h"

namespace flitwise {
namespace {

void exercise_port(Bench& bench) {
  auto& rtl = bench.make<PortPins>();
  Lockstep::Setup setup = rtl.setup();
  setup.instance += "'s peer";
  setup.remembered_cycles = 0;
  if (setup.peer != nullptr) setup.shape = {setup.peer, setup.shape.sizes};
  PortPins peer(setup);
  for (std::uint64_t turn = 3 * setup.seed; bench.next_episode(); ++turn) {
    if (turn % 2 == 0) {
      run_rough_episode(bench, rtl, peer, turn / 2);
    } else if (!bench.checks_contract()) {
      run_clean_episode(bench, rtl);
    }
  }
  run_port_limits(bench, rtl, peer);
}

}  // namespace

Block port_block() {
  // A round trip alone takes hundreds.
  constexpr std::uint64_t kCycles = 20'000;
  return {"port",
          "A whole port with payload, from packets to FEC symbols",
          "<channels>x<flits of a buffer>x<frames>x<flits of a word>",
          "",
          exercise_port,
          nullptr,
          Contract::kPeer,
          kCycles};
}

}  // namespace flitwise
