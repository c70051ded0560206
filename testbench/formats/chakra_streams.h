#pragma once

#include <optional>
#include <span>

#include "testbench/formats/schedule.h"

namespace flitwise {

// By task of a rank: the stream of the GPU that it names.
using Streams = std::span<const std::optional<std::int64_t>>;

// Whether the trace says how the rank's communication and computation wait for each other. PyTorch's
// converter ties a GPU node only to the host node that launched it, and leaves out the events between
// streams.
bool has_edges_between_streams(const Program& program, Streams streams);

// Makes each task wait for the one before it on its stream, in the order of dependencies and then of the
// file.
void order_streams(Schedule& schedule, unsigned rank, Streams streams);

}  // namespace flitwise
