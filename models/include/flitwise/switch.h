#pragma once

#include <flitwise/component.h>
#include <cstdint>
#include <vector>

namespace flitwise {

// A switch ASIC, with a PHY and a link layer at each port.
class SwitchModule final : public Component {
 public:
  struct Stats {
    PhyStats phy;  // summed over its ports
    LinkStats link;
    std::uint64_t flit_hops = 0;
  };

  // Without routes, port n leads to GPU n.
  SwitchModule(const sc_core::sc_module_name& name, const Settings& settings, unsigned ports,
               const RouteList& routes = {});
  // For ports that differ.
  SwitchModule(const sc_core::sc_module_name& name, const Settings& settings,
               const std::vector<PortConfig>& ports, const RouteList& routes = {});

  Stats stats() const;

  sc_core::sc_vector<CableSocket> cables{"cables"};  // by port
};

}  // namespace flitwise
