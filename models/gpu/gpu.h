#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/chip/chip.h"
#include "models/chip/forwarder.h"
#include "models/gpu/gpu_cell_edge.h"
#include "models/gpu/io_die.h"
#include "models/gpu/issue_unit.h"
#include "models/gpu/memory_unit.h"
#include "models/transaction/transaction_layer.h"

namespace flitwise {

struct GpuDescription {
  ChipDescription chip;
  GpuId id = 0;
  GpuConfig gpu;
  TransactionConfig transaction;
  PacketFormat packet;
  std::optional<Forwarding> forwarding{};  // where routes lead through GPUs
  std::optional<IoDieConfig> io_die{};     // with its buffer's size
  NodeReach reach{};
  MemoryNodes memory_nodes{};
};

// A GPU as the fabric sees it. A memory node is one that is given no work.
class Gpu final : public Chip, private TransactionTarget {
 public:
  Gpu(GpuDescription description, const ChipContext& context);

  // Before the run. All GPUs of a fabric number their streams alike.
  void add_stream(Workload& workload, TrafficClass traffic_class = 0);
  void advance(Time until) override;
  void warm() const override;
  void warm_traffic(Time until) override;
  void take_loss(Time now, const Loss& loss) override;
  void add_to(CellEdge::Stats& sum) const;
  // Null if it has none.
  CellEdge* cell_edge() { return cells_ ? &cells_->edge : nullptr; }

  const IoDie* io_die() const { return io_die_.get(); }

  // Between windows: a workload has an operation that no completion has brought about.
  void look_again();

  // Only the GPU's own workloads may touch this while it runs.
  MemoryContents& memory() { return memory_.contents(); }
  const MemoryContents& memory() const { return memory_.contents(); }
  void attach(ExternalMemory& memory) { memory_.attach(memory); }
  const IssueUnit& issue_unit() const { return issue_; }
  IssueUnit& issue_unit() { return issue_; }
  const MemoryUnit& memory_unit() const { return memory_; }
  Probe& issue_probe() { return issue_.probe; }
  Probe& memory_probe() { return memory_.probe; }
  // Between windows: the external memory has served a request.
  void take_back(Packet* packet, Time done);

  TransactionLayer transaction;

 private:
  Cycle step(Cycle cycle);
  [[gnu::noinline]] void step_transit_early(Cycle cycle);
  [[gnu::noinline]] void step_transit_late(Cycle cycle);
  [[gnu::noinline]] Cycle next_transit_event(Cycle cycle);
  Cycle ready_for(const Packet& request) const override { return memory_.ready_for(request); }
  void serve(Cycle cycle, Packet* request) override;
  unsigned load(Port port, Vc vc) override;
  unsigned total_load(Port port) override;

  std::unique_ptr<GpuCellEdge> cells_;
  std::unique_ptr<IoDie> io_die_;
  std::unique_ptr<Forwarder> forwarder_;  // where routes lead through GPUs
  bool has_transit_ = false;              // one of those stands between the link and the transaction layer
  IssueUnit issue_;
  MemoryUnit memory_;
};

}  // namespace flitwise
