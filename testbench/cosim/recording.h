// The cycles that a Lockstep remembers, as files.
#pragma once

#include <iosfwd>

#include "testbench/cosim/lockstep.h"

namespace flitwise {

// The ports of the RTL and, in scopes of their own, the outputs that the model expects and the internal
// signals of RTL that has a tracer. A cycle is 10 ns.
void write_waves(std::ostream& out, const Lockstep& lockstep);

// A line for each cycle, for $readmemh: all inputs, then the expected outputs. The header gives the bits of
// each.
void write_vectors(std::ostream& out, const Lockstep& lockstep);
// A SystemVerilog bench that replays those vectors, from the file of this name.
void write_vector_bench(std::ostream& out, const Lockstep& lockstep, std::string_view vector_file);

}  // namespace flitwise
