#pragma once

#include <flitwise/component.h>
#include <cstdint>

namespace flitwise {

// A GPU's transaction layer, at gpu.clock_ghz: tags, the order of overlapping accesses, and the choice of a
// port.
class TransactionModule final : public Component {
 public:
  struct Stats {
    std::uint64_t requests = 0;   // of the initiator
    std::uint64_t responses = 0;  // to those
    std::uint64_t served = 0;     // by the target
  };

  // Without routes, every port leads to every GPU.
  TransactionModule(const sc_core::sc_module_name& name, const Settings& settings, GpuId id,
                    unsigned ports = 1, const RouteList& routes = {});

  Stats stats() const;

  // Its peer sends requests, only while it can, and receives their responses. The layer sets `src` and `vc`.
  PacketSocket initiator{"initiator"};
  // Its peer receives requests, and sends each one back when it has served it, with the data or the old
  // value.
  PacketSocket target{"target"};
  sc_core::sc_vector<PacketSocket> links{"links"};  // by port
};

}  // namespace flitwise
