#pragma once

#include <set>
#include <unordered_map>

#include "testbench/cosim/benches/accesses.h"

namespace flitwise {

// What the RTL memory of one GPU should hold, and where in it the job's addresses lie. As a driver would, it
// gives a line its place when it is first used. Accesses that are only timed share a few lines of their own,
// and move noise.
class ShadowMemory {
 public:
  ShadowMemory(unsigned lines, unsigned line_bytes) : lines_(lines), line_bytes_(line_bytes) {}

  // Throws InputError if the memory is full.
  std::uint64_t place_of(std::uint64_t address, bool has_data);
  // At a job's address; up to 8 bytes.
  std::uint64_t read(std::uint64_t address, std::uint64_t bytes);
  void serve(OpenAccess& open);
  // The places of the lines that have been changed.
  const std::set<std::uint64_t>& written() const { return written_; }

 private:
  static constexpr unsigned kNoiseLines = 256;

  unsigned lines_;
  unsigned line_bytes_;
  std::unordered_map<std::uint64_t, unsigned> places_;  // by line of the job
  MemoryContents contents_;
  std::set<std::uint64_t> written_;
};

}  // namespace flitwise
