#pragma once

#include <map>

#include "testbench/workload/kernel_runner.h"
#include "testbench/workload/survey.h"

namespace flitwise {

// Gathers the running thread blocks of all GPUs into the strands that their kernels name.
class KernelStrands {
 public:
  KernelStrands(Time now, Survey::Scale scale) : now_(now), scale_(scale) {}

  void gather(GpuId gpu, KernelRunner& runner);
  // Its strands are valid until the next window.
  void add_to(Survey& survey) const;

  struct Member {
    GpuId gpu;
    KernelRunner::ThreadBlockState* block;
  };
  using Members = std::vector<Member>;

 private:
  Time now_;
  Survey::Scale scale_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Members> strands_;  // by kernel and strand
};

}  // namespace flitwise
