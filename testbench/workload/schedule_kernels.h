#pragma once

#include <span>

#include "testbench/formats/schedule.h"
#include "testbench/workload/kernel.h"

namespace flitwise {

// A message is stored straight into its own buffer at the receiver, which gets a flag once all channels are
// done. In a rendezvous the send then waits for a flag, which the receive stores when it starts.
struct MessagePlace {
  std::uint64_t name;  // of both kernels
  std::uint64_t offset;
  std::uint64_t bytes;
  bool is_rendezvous;
};
Kernel send_kernel(const MessagePlace& message, GpuId to, const KernelConfig& config);
Kernel receive_kernel(const MessagePlace& message, GpuId from, const KernelConfig& config);

// Runs the thread blocks that the algorithm gives a rank. `gpus` is by rank. It and the algorithm must
// outlive the kernel.
Kernel algorithm_kernel(const StepAlgorithm& algorithm, unsigned rank, std::span<const GpuId> gpus,
                        const KernelConfig& config);

}  // namespace flitwise
