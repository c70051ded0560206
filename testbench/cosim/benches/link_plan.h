#pragma once

#include "testbench/cosim/bench.h"
#include "testbench/cosim/link_peer/link_end.h"

namespace flitwise {

// A random link within what a shape holds. In lockstep the RTL never runs out of beats, as the model cannot.
// Under its contract it runs at its own pace, so the model sends no faster than a beat a cycle.
LinkPlan draw_link_plan(Bench& bench, const LinkShape& shape);

// Some channels are all but stopped.
void draw_rates(Bench& bench, RandomClient& client);

}  // namespace flitwise
