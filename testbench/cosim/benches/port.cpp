#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/port_episodes.h"

namespace flitwise {
namespace {

void exercise_port(Bench& bench) {
  auto& rtl = bench.make<PortPins>();
  Lockstep::Setup setup = rtl.setup();
  setup.instance += "'s peer";
  setup.remembered_cycles = 0;
  PortPins peer(setup);
  for (bool is_clean = setup.seed % 2 != 0; bench.next_episode(); is_clean = !is_clean)
    is_clean ? run_clean_episode(bench, rtl) : run_rough_episode(bench, rtl, peer);
}

}  // namespace

Block port_block() {
  return {"port",
          "A whole port with payload, from packets to FEC symbols",
          "<channels>x<flits of a buffer>x<frames>x<flits of a word>",
          "",
          exercise_port,
          nullptr};
}

}  // namespace flitwise
