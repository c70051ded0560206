#include <flitwise/switch.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "models/components/chip_shell.h"
#include "models/switch/switch.h"

namespace flitwise {

namespace {

class SwitchShell final : public ChipShell {
 public:
  SwitchShell(SwitchModule& module, const Settings& settings, const std::vector<PortConfig>& ports,
              RouteList routes)
      : ChipShell(module, settings, settings.switches.clock_ghz) {
    if (routes.empty()) {
      for (std::size_t port = 0; port < ports.size(); ++port) routes.push_back({static_cast<Port>(port)});
    }
    SwitchDescription description{describe(ports, routes), settings.switches};
    description.chip.routing.parallel_links = parallel_links(routes, ports.size());
    connect(std::make_unique<Switch>(std::move(description), context_), module.cables, ports);
    add_trace("flit_hops", [this] { return flit_hops(); });
  }

  std::uint64_t flit_hops() const { return static_cast<const Switch&>(chip()).stats().flit_hops; }

 private:
  // Where each GPU has as many ports as the others, and has them to itself.
  static unsigned parallel_links(const RouteList& routes, std::size_t ports) {
    std::set<Port> used;
    for (const std::vector<Port>& route : routes) {
      if (route.size() * routes.size() != ports) return 0;
      used.insert(route.begin(), route.end());
    }
    return used.size() == ports ? routes.front().size() : 0;
  }
};

}  // namespace

SwitchModule::SwitchModule(const sc_core::sc_module_name& name, const Settings& settings, unsigned ports,
                           const RouteList& routes)
    : SwitchModule(name, settings, std::vector<PortConfig>(std::min(ports, kMaxRadix + 1U), settings),
                   routes) {}

SwitchModule::SwitchModule(const sc_core::sc_module_name& name, const Settings& settings,
                           const std::vector<PortConfig>& ports, const RouteList& routes)
    : Component(name) {
  start(std::make_unique<SwitchShell>(*this, settings, ports, routes));
}

SwitchModule::Stats SwitchModule::stats() const {
  const auto& own = static_cast<SwitchShell&>(shell());
  return {stats_of(own.chip().phy), stats_of(own.chip().link), own.flit_hops()};
}

}  // namespace flitwise
