#pragma once

#include <flitwise/policy.h>
#include <vector>

#include "models/blocks/islip_allocator.h"
#include "models/interfaces/probe.h"

namespace flitwise {

// The allocator that has an RTL twin.
class IslipPolicy final : public Allocator {
 public:
  // In the cycles that are left out, the twin's inputs are idle.
  struct Allocated {
    Cycle cycle;
    const IslipAllocator::Inputs& in;
    const IslipAllocator::Outputs& out;
  };

  explicit IslipPolicy(const Context& context)
      : twin_(context.ports, context.iterations),
        commit_all_(full_mask(context.ports)),
        matching_(context.ports) {}

  void allocate(const Requests& requests, std::vector<Grant>& grants) override {
    const IslipAllocator::Inputs in{
        .request = {requests.requesters, static_cast<unsigned>(requests.free_inputs.size())},
        .input_ready = requests.free_inputs,
        .output_ready = requests.ready_outputs,
        .commit = commit_all_};
    twin_.eval(in, matching_);
    probe.show<Allocated>(requests.cycle, in, matching_);
    twin_.tick(in, matching_);
    for (const IslipAllocator::Match& match : matching_.matches())
      grants.push_back({match.input, match.output});
  }

  Probe probe;

 private:
  IslipAllocator twin_;
  Mask commit_all_;
  IslipAllocator::Outputs matching_;
};

}  // namespace flitwise
