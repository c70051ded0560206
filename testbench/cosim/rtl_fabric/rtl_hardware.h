#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "testbench/cosim/rtl_fabric/rtl_link.h"
#include "testbench/cosim/rtl_library.h"

namespace flitwise {

// A fabric that is all RTL, on one clock of 1 ns: for each GPU an endpoint and a port, cabled to a port of a
// tiled switch. It takes the settings of a model's fabric, and the places at which that one's ports start
// their codewords, and nothing else of it.
class RtlHardware {
 public:
  struct Shapes {
    // Throws InputError if no switch is built that fits.
    explicit Shapes(const SystemConfig& config);

    RtlShape endpoint, gpu_port, switch_port, core;
  };
  struct Gpu {
    Gpu(const Shapes& shapes, const Fabric& fabric, GpuId gpu, std::uint64_t seed);

    RtlInstance endpoint;
    RtlInstance port;
    RtlInstance switch_port;
    RtlLink link;
  };

  // By cycle 0 the memories are clear and the links have trained.
  RtlHardware(const Shapes& shapes, const Fabric& fabric, std::uint64_t seed);

  Cycle cycle() const { return cycle_; }
  const Gpu& gpu(GpuId id) const { return gpus_[id]; }
  // For which a request may go unanswered, at most twice over; 0 where links cannot fail.
  Cycle retry_period() const { return retry_period_; }
  // As in RtlLink, for any link and for all.
  bool awaits_repair() const;
  void repair();

  // Brings every output to the input that it drives.
  void settle();
  // Ends the cycle. Throws CheckFailure if an assertion fails.
  void clock();

 private:
  struct Part {
    std::string name;
    RtlInstance* rtl;
    Cycle last_reset = 0;
  };

  void wire(const Fabric& fabric, GpuId id);
  void clock(const Part& part) const;
  void power_up(const Shapes& shapes, const LinkProfile& link);

  std::deque<Gpu> gpus_;
  RtlInstance core_;
  std::vector<Part> parts_;
  std::vector<RtlWire> wires_;
  Cycle retry_period_ = 0;
  Cycle cycle_ = 0;
};

}  // namespace flitwise
