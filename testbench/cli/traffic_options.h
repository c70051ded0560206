#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "testbench/cli/arguments.h"
#include "testbench/workload/traffic_job.h"

// The options of synthetic traffic. Each function throws InputError.
namespace flitwise {

// Nothing for auto, which is also the default.
std::optional<Time> read_warmup(const Arguments& arguments);
TrafficSpec read_traffic(const Arguments& arguments, const SystemConfig& config);
TrafficClass read_class(const Arguments& arguments, const SystemConfig& config);
// A job for each --background.
std::vector<std::unique_ptr<Job>> make_backgrounds(const Arguments& arguments, const SystemConfig& config,
                                                   const Fabric& fabric, std::uint64_t seed);

}  // namespace flitwise
