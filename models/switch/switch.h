#pragma once

#include <memory>
#include <vector>

#include <flitwise/settings.h>
#include "models/chip/chip.h"
#include "models/chip/routing_stage.h"
#include "models/switch/reduction_unit.h"
#include "models/switch/switch_cell_edges.h"
#include "models/switch/switch_core.h"

namespace flitwise {

struct SwitchDescription {
  ChipDescription chip;
  SwitchConfig config;
  std::optional<TreePlace> tree{};  // where every tier of switches multicasts and reduces
};

// A switch ASIC.
class Switch final : public Chip {
 public:
  Switch(SwitchDescription description, const ChipContext& context);

  void advance(Time until) override;
  void warm_traffic(Time until) override;

  void take_loss(Time now, const Loss& loss) override;
  void add_to(CellEdge::Stats& sum) const;
  void add_to(ReductionUnit::Stats& sum) const;
  // Null if the port has none.
  CellEdge* cell_edge(Port port) { return cells_ ? cells_->edge_at(port) : nullptr; }

  const SwitchCore::Stats& stats() const { return core_->stats(); }
  SwitchCore& core() { return *core_; }
  // Null if it has none.
  const ReductionUnit* reduction() const { return reduction_.get(); }

 private:
  unsigned load(Port port, Vc vc) override { return Chip::load(port, vc) + core_->backlog(port); }
  unsigned total_load(Port port) override { return Chip::total_load(port) + core_->backlog(port); }
  // What the routing stage and the core take for the link layer.
  LinkService& inner_link() { return cells_ ? static_cast<LinkService&>(*cells_) : link; }

  std::unique_ptr<SwitchCellEdges> cells_;
  RoutingStage routing_;
  std::unique_ptr<SwitchCore> core_;
  std::unique_ptr<ReductionUnit> reduction_;  // where groups are in use
};

}  // namespace flitwise
