#pragma once

#include <map>
#include <tlm>

#include "models/fabric/fabric.h"
#include "testbench/platform/memory_port.h"

namespace flitwise {

// Reads or writes unified addresses in no time, each in the memory that stands for it.
class DebugTransport {
 public:
  // `memories` is by GPU.
  DebugTransport(Fabric& fabric, std::map<unsigned, MemoryPort>& memories)
      : fabric_(&fabric), memories_(&memories) {}

  // Returns the length of the data up to the first byte that it could not reach.
  unsigned transport(tlm::tlm_generic_payload& payload) const;

 private:
  unsigned copy_enabled(const tlm::tlm_generic_payload& payload) const;
  std::size_t copy(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> data) const;

  Fabric* fabric_;
  std::map<unsigned, MemoryPort>* memories_;
};

}  // namespace flitwise
