#pragma once

#include "testbench/cosim/benches/port_traffic.h"

namespace flitwise {

// The port, just reset, is cabled to itself, and so is a port of the model with the same packets. Once it has
// trained, every output and every bit on the wire is the model's, in every cycle.
void run_clean_episode(Bench& bench, PortPins& rtl);

// Two ports, just reset, are cabled to each other, through bit errors, lost beats, lost lanes and outages.
// Their errors and their recovery are not the model's, so only rules are checked. The kinds of trouble take
// turns.
void run_rough_episode(Bench& bench, PortPins& rtl, PortPins& peer, std::uint64_t turn);
// Directed episodes, between the same two.
void run_port_limits(Bench& bench, PortPins& rtl, PortPins& peer);

}  // namespace flitwise
