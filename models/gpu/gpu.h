#pragma once

#include <memory>
#include <vector>

#include "models/gpu/forwarder.h"
#include "models/gpu/gpu_cell_edge.h"
#include "models/gpu/issue_unit.h"
#include "models/gpu/memory_unit.h"
#include "models/link/link_layer.h"
#include "models/phy/phy_layer.h"
#include "models/ports/chip.h"
#include "models/transaction/transaction_layer.h"

namespace flitwise {

// A GPU as the fabric sees it. Bind a cable for each port to phy.cables.
class Gpu final : public Chip, private TransactionTarget, private PortLoad {
 public:
  struct Config {
    GpuId id = 0;
    GpuConfig gpu;
    TransactionConfig transaction;
    PacketFormat packet;
    bool forwards = false;
  };

  Gpu(const sc_core::sc_module_name& name, const Config& config, const std::vector<const PhyProfile*>& phys,
      const std::vector<const LinkProfile*>& links, Routing routing, const ChipContext& context);

  // Before the run. All GPUs of a fabric number their streams alike.
  void add_stream(Workload& workload);
  void advance(Time until) override;
  void warm() const override;
  void warm_traffic(Time until) override;
  void take_loss(Time now, const Loss& loss) override;
  void add_to(CellEdge::Stats& sum) const;
  // Null if it has none.
  CellEdge* cell_edge() { return cells_ ? &cells_->edge : nullptr; }

  // Between windows: a workload has an operation that no completion has brought about.
  void look_again();

  // Only the GPU's own workloads may touch this while it runs.
  MemoryContents& memory() { return memory_.contents(); }
  const MemoryContents& memory() const { return memory_.contents(); }
  void attach(ExternalMemory& memory) { memory_.attach(memory); }
  void attach(StepPort<AtomicAlu>* lockstep) { memory_.attach(lockstep); }
  // Between windows: the external memory has served a request.
  void take_back(Packet* packet, Time done);

  PhyLayer phy;
  LinkLayer link;
  TransactionLayer transaction;

 private:
  template <bool InTransit>
  Cycle step(Cycle cycle);
  void serve(Cycle cycle, Packet* request) override;
  unsigned load(Port port, Vc vc) override { return link.load(cycle_, port, vc); }

  TransactionService* service_;
  Cycle cycle_ = 0;
  std::unique_ptr<GpuCellEdge> cells_;
  IssueUnit issue_;
  MemoryUnit memory_;
  std::unique_ptr<Forwarder> forwarder_;  // where routes lead through GPUs
};

}  // namespace flitwise
