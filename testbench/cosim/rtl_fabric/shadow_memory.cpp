#include "testbench/cosim/rtl_fabric/shadow_memory.h"

#include <fmt/format.h>

namespace flitwise {

std::uint64_t ShadowMemory::place_of(std::uint64_t address, bool has_data) {
  std::uint64_t line = address / line_bytes_;
  line =
      has_data ? places_.try_emplace(line, kNoiseLines + places_.size()).first->second : line % kNoiseLines;
  if (line >= lines_) {
    throw InputError(
        fmt::format("the job reads or writes data in more than {} lines of {} B on one GPU, which is all "
                    "that the RTL's memory holds",
                    lines_ - kNoiseLines, line_bytes_));
  }
  return (line * line_bytes_) + (address % line_bytes_);
}

std::uint64_t ShadowMemory::read(std::uint64_t address, std::uint64_t bytes) {
  std::uint64_t value = 0;
  for (std::uint64_t i = 0; i < bytes; ++i)
    value |= contents_.read(place_of(address + i, true), 1) << (8 * i);
  return value;
}

void ShadowMemory::serve(OpenAccess& open) {
  open.serve(contents_);
  if (!is_read(open.access.kind)) written_.insert(open.access.address / line_bytes_ * line_bytes_);
}

}  // namespace flitwise
