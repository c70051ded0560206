#pragma once

#include <sysc/kernel/sc_module.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/fabric/link_manager.h"
#include "models/fabric/mark_budget.h"
#include "models/fabric/route_plan.h"
#include "models/fabric/tier_profile.h"
#include "models/fabric/topology.h"
#include "models/gpu/gpu.h"
#include "models/kernel/scheduler.h"
#include "models/nic/nic.h"
#include "models/switch/switch.h"

namespace flitwise {

// How chips are advanced. None of this changes a result.
struct Scheduling {
  enum class Order : std::uint8_t { kForward, kReverse, kShuffled };

  std::optional<Time> window;  // at most the shortest delay between two chips; by default the longest
  Order order = Order::kForward;
  unsigned threads = 1;
};

// What the workloads need beyond plain accesses.
struct WorkloadFeatures {
  Groups groups;  // for multicast stores and reducing loads
  bool has_bytes = false;
};

// The chips and cables of a system, and the process that advances them.
class Fabric final : public sc_core::sc_module {
 public:
  struct Stats {
    PhyLayer::Stats phy;
    LinkLayer::Stats link;
    SwitchCore::Stats switches;
    TransactionLayer::Stats transaction;
    CellEdge::Stats cells;
    ReductionUnit::Stats reduction;
    PacketPool::Losses losses;
    LinkManager::Stats control;
  };

  // A plan that was already made for this configuration saves making it again.
  Fabric(const sc_core::sc_module_name& name, const SystemConfig& config, std::uint64_t seed,
         std::vector<Fault> faults = {}, const Scheduling& scheduling = {}, WorkloadFeatures features = {},
         std::optional<RoutePlan> plan = {});

  const SystemConfig& config() const { return config_; }
  const Topology& topology() const { return topology_; }
  // The most cables on a route, and on a detour.
  unsigned diameter() const { return plan_.most_cables(); }
  unsigned most_cables() const { return marks_.most_cables; }
  unsigned vcs() const { return plan_.vcs; }
  // With the channel for grants, where there are cells.
  unsigned link_vcs() const { return plan_.vcs + (cells_ ? 1 : 0); }
  // Without its tables.
  const RoutePlan& plan() const { return plan_; }
  const std::vector<PortProfile>& tiers() const { return tiers_; }
  // Null where there are none.
  const CellProfile* cells() const { return cells_ ? &*cells_ : nullptr; }
  const SpanTable& spans() const { return spans_; }
  Chip& chip(ChipId chip) const { return *chips_[chip]; }
  Gpu& gpu(unsigned index) const { return static_cast<Gpu&>(chip(index)); }
  Switch& switch_at(unsigned index) const { return static_cast<Switch&>(chip(topology_.gpus() + index)); }
  Nic& nic(ChipId id) const { return static_cast<Nic&>(chip(id)); }
  const SwitchConfig& switch_config(ChipId id) const { return config_.switches.at(topology_.tier_of(id)); }
  LinkLayer& link_of(ChipId id) const { return chip(id).link; }
  Scheduler& scheduler() { return *scheduler_; }
  // The workloads of GPUs in different shards run at the same time.
  std::size_t shards() const { return shards_.size(); }
  std::size_t shard_of(ChipId chip) const { return shard_of_[chip]; }

  const std::vector<Fault>& faults() const { return faults_; }
  PacketPool::Losses losses() const;
  bool carries_bytes() const { return shards_.front().packets.holds_bytes(); }
  bool links_can_fail() const { return links_can_fail_; }
  // How long after the report of a loss its source fails or repeats the request.
  Time request_timeout() const { return request_timeout_; }

  Stats stats(Time now) const;
  // For a fabric that is quiet and whose workloads are done: checks that nothing was lost.
  void audit();

 private:
  unsigned side_of(ChipId chip) const { return sides_.empty() ? 0 : sides_[chip]; }
  void make_shards(unsigned threads, bool has_bytes);
  void build_chips(std::uint64_t seed);
  void lay_cables();
  void add_manager();
  Time shortest_delay() const;
  void schedule(const Scheduling& scheduling, std::uint64_t seed);

  SystemConfig config_;
  Topology topology_;
  SpanTable spans_;
  std::vector<PortProfile> tiers_;
  Groups groups_;
  std::vector<Fault> faults_;
  bool links_can_fail_;
  RoutePlan plan_;  // the chips take its tables
  std::optional<CellProfile> cells_;
  MarkBudget marks_;
  Time request_timeout_;
  std::vector<std::uint8_t> sides_;  // if they alternate
  std::vector<Shard> shards_;
  std::vector<std::size_t> shard_of_;
  std::vector<std::unique_ptr<Chip>> chips_;
  std::unique_ptr<LinkManager> manager_;  // where links can fail
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace flitwise
