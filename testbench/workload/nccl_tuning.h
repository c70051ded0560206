#pragma once

#include <optional>

#include "testbench/workload/collective.h"

// What NCCL would choose within an NVLink domain, and across several. The constants are those of release 2.27
// (github.com/NVIDIA/nccl). They choose a method, and no result is taken from them.
namespace flitwise {

// What NCCL expects of a method, in us. Nothing for one that it lacks, or without its tuning.
std::optional<double> nccl_estimate(const Collective& collective, const KernelConfig& config,
                                    const Topology& topology);
// Nothing where NCCL's rules do not apply. For an exchange, those of one peer.
std::optional<unsigned> nccl_channels(const Collective& collective, const KernelConfig& config);
// Whether NCCL would cut the messages of an exchange into more parts than there are channels.
bool nccl_shares_channels(const Collective& collective, const KernelConfig& config);
// Of an exchange, for all peers. NCCL rounds them up to a power of two (graph/paths.cc).
unsigned exchange_channels(const Collective& collective, const KernelConfig& config);
// Of an exchange under simple. NCCL has shorter ones across nodes (init.cc).
std::uint64_t most_message_slice(const Collective& collective, const KernelConfig& config);
// What a rank reduces in one pass of an in_switch channel. This holds under every tuning.
std::uint64_t in_switch_chunk(const Collective& collective, unsigned channels);

}  // namespace flitwise
