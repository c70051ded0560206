#pragma once

#include "testbench/workload/collective.h"
#include "testbench/workload/flow_network.h"

namespace flitwise {

// The time of a collective that runs alone, from a dry run of its kernels over flows in place of packets.
// The dry run stops at `limit_ns`; the result is then at least that.
double estimate_ns(const Collective& collective, const KernelConfig& config, FlowNetwork& network,
                   double limit_ns);

}  // namespace flitwise
