// The formats of other tools. Each reader checks the whole workload, or throws an InputError that names the
// place.
#pragma once

#include "testbench/formats/schedule.h"

namespace flitwise {

struct ScheduleOptions {
  unsigned gpus = 0;               // that ranks can go to
  std::uint64_t memory_bytes = 0;  // of each GPU, and so the longest message
  Time start_unit = 0;             // htsim: of `start`; demanded when any start is not 0
  std::uint64_t buffer_bytes = 0;  // MSCCL: the whole vector
  std::string groups_path{};       // Chakra: JSON from the names of process groups to their ranks
  unsigned copies = 0;             // Chakra, Kineto: run one file as this many ranks
  double tflops = 0;               // Chakra: demanded for a node with num_ops and no duration
  double memory_gbyte_per_s = 1;   // Chakra: at which such a node touches its tensor_size

  // Why so many ranks cannot run, or nothing.
  std::optional<std::string> misfit(std::uint64_t ranks) const;
};

// `path` is a folder, a prefix, or one of the files.
Schedule read_chakra(const std::string& path, const ScheduleOptions& options);
// `path` is a file, or a folder with one for each rank.
Schedule read_kineto(const std::string& path, const ScheduleOptions& options);
Schedule read_msccl(const std::string& path, const ScheduleOptions& options);
Schedule read_goal(const std::string& path, const ScheduleOptions& options);
Schedule read_htsim(const std::string& path, const ScheduleOptions& options);

}  // namespace flitwise
