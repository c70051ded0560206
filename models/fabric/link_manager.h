#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "models/fabric/channel_profiles.h"
#include "models/fabric/detours.h"
#include "models/fabric/fault.h"
#include "models/fabric/loss_reports.h"
#include "models/fabric/topology.h"
#include "models/gpu/gpu.h"
#include "models/kernel/scheduler.h"

namespace flitwise {

// The control channel of a fabric: applies faults, steps each link through its states, and tells the chips.
// Both ends of a link learn of its failure after the detection delay, and all chips after the notification
// delay. It also carries the reports of lost packets.
class LinkManager final : public ControlChannel {
 public:
  struct Change {
    Time time;
    ChipId chip;
    Port port;
    std::string_view state;  // up, degraded, down or training
  };
  struct Stats {
    std::uint64_t links_failed = 0;
    std::uint64_t gpus_failed = 0;
    std::vector<Change> changes;  // the first ones
  };
  struct Delays {
    Time detection;  // no shorter than a window
    Time notification;
    Time loss_report;  // no shorter than a window
  };

  LinkManager(const Topology& topology, std::span<const std::unique_ptr<Chip>> chips, LossReports reports,
              ChannelProfiles profiles, std::vector<Fault> faults, Delays delays, DetourLimits detours,
              std::span<Shard> shards);

  Time next_event() const override { return std::min(next_link_event(), reports_.next_arrival()); }
  void act() override;
  void listen() override;

  const Stats& stats() const { return stats_; }

 private:
  enum class State : std::uint8_t { kUp, kDown, kTraining };
  struct Link {
    ChipId chip;  // the lower-numbered end
    Port port;
    State state = State::kUp;
    bool routed = true;                 // as far as all chips know
    bool announced = true;              // it is up, and that news has arrived
    bool will_train = false;            // once its faults that end have ended
    double known_share = 1;             // of its lanes, likewise
    Time cut_since = kNever;            // no signal, until a fault ends
    int glitches = 0;                   // lanes just lost: no signal, until the ends have dropped them
    unsigned attempt = 0;               // rises with each change that outdates the link's pending events
    std::vector<std::size_t> faults{};  // that are active, oldest first
    const PortProfile* profile = nullptr;
  };
  struct Condition {
    int lanes;
    double ber;
    bool is_cut = false;
  };
  struct Event {
    // At one time, in this order.
    enum class Kind : std::uint8_t {
      kBoot,
      kFaultEnds,
      kFaultStarts,
      kGlitchEnds,
      kSilent,
      kFails,
      kTrained,
      kUnrouted,
      kRouted,
      kLanesKnown
    };
    Time time;
    Kind kind;
    std::size_t index;  // of a fault or a link
    unsigned attempt = 0;
    auto operator<=>(const Event&) const = default;
  };

  template <class Visit>
  void for_both_ends(const Link& link, Visit visit);
  TransactionLayer& transaction_of(ChipId gpu) const { return static_cast<Gpu&>(*chips_[gpu]).transaction; }
  Time next_link_event() const { return events_.empty() ? kNever : events_.begin()->time; }
  void step_links(Time now);
  void handle(const Event& event);
  void apply_fault(Time now, std::size_t fault, bool starts);
  void refresh(Time now, std::size_t index);
  void take_down(Time now, std::size_t index, Time notice);
  void bring_up(Time now, std::size_t index);
  void set_state(Time now, Link& link, State state);
  void log_state(Time now, const Link& link);
  unsigned tier_of(const Link& link) const { return topology_->ports(link.chip)[link.port].tier; }
  // What the active faults leave, or those of them that never end.
  Condition condition_of(const Link& link, bool for_good = false) const;
  void announce_lanes(Time now, std::size_t index);
  void reroute();
  bool expects_repair() const;

  const Topology* topology_;
  std::span<const std::unique_ptr<Chip>> chips_;
  LossReports reports_;
  ChannelProfiles profiles_;
  std::vector<Fault> faults_;
  Delays delays_;
  DetourLimits detours_;
  std::span<Shard> shards_;  // for their alarms and losses
  std::vector<Link> links_;
  std::vector<std::vector<std::size_t>> link_at_;  // by chip and port
  std::vector<int> chip_faults_;                   // active, by chip
  std::multiset<Event> events_;
  bool routes_stale_ = false;
  bool links_changed_ = false;  // came or went
  Stats stats_;
};

}  // namespace flitwise
