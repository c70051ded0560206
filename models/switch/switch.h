#pragma once

#include <memory>
#include <vector>

#include "models/blocks/islip_allocator.h"
#include "models/link/link_layer.h"
#include "models/phy/phy_layer.h"
#include "models/ports/chip.h"
#include "models/ports/lockstep_port.h"
#include "models/switch/crossbar_taps.h"
#include "models/switch/routing_stage.h"
#include "models/switch/switch_cell_edges.h"
#include "models/switch/switch_config.h"
#include "models/switch/switch_core.h"

namespace flitwise {

// A switch ASIC. Its radix is the number of profiles. Bind a cable for each port to phy.cables.
class Switch final : public Chip, private PortLoad {
 public:
  Switch(const sc_core::sc_module_name& name, const SwitchConfig& config,
         const std::vector<const PhyProfile*>& phys, const std::vector<const LinkProfile*>& links,
         const Routing& routing, const ChipContext& context);

  void advance(Time until) override;
  void warm_traffic(Time until) override;

  void take_loss(Time now, const Loss& loss) override;
  void add_to(CellEdge::Stats& sum) const;
  void add_to(ReductionUnit::Stats& sum) const;
  // Null if the port has none.
  CellEdge* cell_edge(Port port) { return cells_ ? cells_->edge_at(port) : nullptr; }

  const SwitchCore::Stats& stats() const { return core_->stats(); }
  PortChooser& chooser() { return routing_.chooser(); }
  // Only for an architecture that has an allocator.
  void attach(LockstepPort<IslipAllocator>* lockstep);
  CrossbarTaps& taps();
  // Adds the waiting in the core to the counters of `link`.
  void report_waits() { core_->report_waits(); }

  PhyLayer phy;
  LinkLayer link;

 private:
  unsigned load(Port port, Vc vc) override { return link.load(cycle_, port, vc) + core_->backlog(port); }
  // What the routing stage and the core take for the link layer.
  LinkService& inner_link() { return cells_ ? *cells_ : *link.service.operator->(); }

  Cycle cycle_ = 0;
  std::unique_ptr<SwitchCellEdges> cells_;
  RoutingStage routing_;
  std::unique_ptr<SwitchCore> core_;
  std::unique_ptr<ReductionUnit> reduction_;  // where groups are in use
};

}  // namespace flitwise
