// What one rank's file of PyTorch's profiler says of its GPU's work.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/base/time.h"

namespace flitwise {

struct KinetoFile {
  // What an NCCL kernel was asked to do.
  struct Call {
    std::string name;  // in small letters, without underscores
    std::uint64_t input_bytes = 0;
    std::uint64_t output_bytes = 0;
    std::string group{};                  // its name
    std::vector<std::uint64_t> ranks{};   // empty for all, or if the trace does not say
    std::optional<std::uint64_t> peer{};  // a rank of the whole job
    std::optional<std::uint64_t> group_size{};
    std::vector<std::uint64_t> splits{};  // of an all-to-all's input, in any unit; empty if it is even
  };
  // A kernel, a copy or a fill.
  struct Work {
    std::string label;
    Time duration;
    std::optional<std::uint32_t> call;  // of an NCCL kernel
    std::vector<std::uint32_t> after;   // earlier work, on its own stream and on others
  };

  // Throws an InputError, also for an NCCL kernel whose size was not recorded.
  explicit KinetoFile(const std::string& path);

  std::string name;
  std::string sha256;
  std::optional<std::uint64_t> rank;
  std::optional<std::uint64_t> world_size;
  std::vector<Work> works;  // in the order of their launches
  std::vector<Call> calls;
  std::optional<std::string> own_communication;  // a kernel that seems to communicate without NCCL
  Time span = 0;                                 // from the first work's start to the last one's end
  // How it tells of the waits between streams: with both streams, only by the host's calls, or not at all.
  enum class Waits : std::uint8_t { kRecorded, kInferred, kUnknown };
  Waits waits = Waits::kUnknown;
};

// Those of a folder that are named as JSON, in order.
std::vector<std::string> find_kineto_files(const std::string& folder);

}  // namespace flitwise
