#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/fabric/fabric.h"

namespace flitwise {

// A GPU's thread blocks at one moment.
struct KernelLoad {
  unsigned copying = 0;
  unsigned held = 0;              // by their windows
  std::string_view setting = {};  // that would let them copy more
};

// How full each resource of a fabric was, as shares of the time in which the fabric moved or held anything.
struct Pressure {
  struct PortSide {
    double wire = 0;       // without what is left empty of fixed frames
    double replaying = 0;  // of the time, as part of that
    double starved = 0;    // a channel has a packet, and no credit for it or a pause
    double replay = 0;     // the replay buffer holds up a packet
    // Of its outgoing packets: the mean time on the wire, and then in the peer's receive buffer.
    double packet_ns = 0;
    double held_ns = 0;
  };
  struct Engine {
    double busy = 0;
    double writing = 0;
    std::array<double, 4> holds{};  // by IssueUnit::Hold
  };
  struct ChipSide {
    std::vector<PortSide> ports;
    // Of a GPU.
    std::array<Engine, 2> engines{};
    double memory = 0;  // its busiest channel
    double atomics = 0;
    double target = 0;
    double grants = 0;  // wherever its cells are cut
    double channels = 0;
    double windows = 0;
    std::string_view channel_setting{};
    double die_link = 0;
    double die_credits = 0;
    // Of a switch.
    double adders = 0;
    double entries = 0;
    double messages = 0;  // of a NIC
  };

  double active = 0;  // that time, as a share of the whole
  std::vector<ChipSide> chips;
};

// Takes rates from the chips' counters, and looks at what waits some dozens of times in a run. The times
// follow from simulated time alone, and the chips do nothing for them.
class PressureWatch {
 public:
  using Kernels = std::function<KernelLoad(GpuId, Time)>;

  // From `now` on, between windows. `end` is kNever if it is not known.
  PressureWatch(Fabric& fabric, Kernels kernels, Time now, Time end);

  Time next_look() const { return next_look_; }
  // At that time or later.
  void look(Time now);
  // Nothing if there have been too few looks at a busy fabric.
  std::optional<Pressure> conclude(Time now) const;

 private:
  struct PortCounts {
    Time busy;
    WireUse use;
  };
  struct ChipCounts {
    std::vector<PortCounts> ports;
    std::array<std::array<Time, 2>, 2> engines{};  // busy, and writing
    std::vector<Time> memory;
    Time adders = 0;
    Time die_link = 0;
    Time messages = 0;
  };

  ChipCounts counts_of(ChipId chip, Time now) const;
  void look_at_ports(ChipId chip, double weight);
  bool has_responses_waiting(GpuId gpu) const;
  void look_at_gpu(GpuId gpu, Time now, double weight);
  void look_at_switch(ChipId chip, double weight);
  void plan_look();
  void add_rates(ChipId chip, Time now, Pressure::ChipSide& side) const;

  Fabric* fabric_;
  Kernels kernels_;
  Time start_;
  Time end_;
  Time last_look_;
  Time next_look_ = 0;
  unsigned looks_ = 0;
  unsigned busy_looks_ = 0;
  std::uint64_t frames_ = 0;
  bool was_blocked_ = false;  // something waited at the last look
  double active_ns_ = 0;
  std::vector<ChipCounts> first_counts_;
  std::vector<Pressure::ChipSide> sums_;  // in ns; `held_ns` is flits in the buffer, times ns
};

}  // namespace flitwise
