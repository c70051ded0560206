#pragma once

#include <sysc/kernel/sc_module.h>

#include <cstdint>
#include <vector>

#include "models/ports/agenda.h"
#include "models/ports/cell_config.h"
#include "models/ports/loss_reporter.h"
#include "models/protocol/packet_pool.h"
#include "models/protocol/span.h"

namespace flitwise {

// A link has given up.
struct LinkAlarm {
  Time time;
  ChipId chip;
  Port port;
};

// What every chip of a fabric is built with.
struct ChipContext {
  std::uint64_t seed = 1;
  SpanTable* spans = nullptr;
  PacketPool* packets = nullptr;
  unsigned vcs = 2;
  const CellProfile* cells = nullptr;  // under cell_spray
  const Groups* groups = nullptr;      // where there is multicast or reduction
  std::uint32_t reduction_stuck_bits = 0;
  // Only in a fabric whose links can fail.
  std::vector<LinkAlarm>* alarms = nullptr;
  std::vector<Loss>* losses = nullptr;
  ChipId chip = 0;  // for both
  Time request_timeout = 0;

  LossReporter loss_reporter(Clock clock) const { return {*packets, losses, chip, clock}; }
};

// A GPU or a switch. It has no process: a Scheduler advances it.
class Chip : public sc_core::sc_module {
 public:
  // Does all the work of the clock edges before `until`, and calls nothing in the kernel. Everything that
  // arrives by then must be on its wires.
  virtual void advance(Time until) = 0;
  // Both bring what advance() is likely to touch into the host's cache: the state of a small chip, and then
  // what is on its way through a busy one.
  virtual void warm() const {}
  virtual void warm_traffic(Time until) = 0;
  // Between windows: a packet that the chip waits for was lost. The chip must then wake.
  virtual void take_loss(Time now, const Loss& loss) = 0;
  Agenda& agenda() { return agenda_; }

 protected:
  Chip(const sc_core::sc_module_name& name, Clock clock, unsigned ports)
      : sc_module(name), agenda_(clock, ports) {}

  // step(cycle) does one cycle's work and returns the next cycle that has any.
  template <class Step>
  void run_cycles(Time until, Step step) {
    if (agenda_.wake() >= until) return;
    const Cycle end = agenda_.clock().ceil(until);
    Cycle cycle = agenda_.clock().floor(agenda_.wake());
    while (cycle < end) cycle = step(cycle);
    agenda_.sleep_until(cycle);
  }

 private:
  Agenda agenda_;
};

}  // namespace flitwise
