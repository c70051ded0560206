#pragma once

#include <string>
#include <utility>

#include "models/kernel/event_calendar.h"

namespace flitwise {

// Hardware with a clock of its own, which meets other nodes only through channels. It has no process: a
// Scheduler or a component advances it.
class Node {
 public:
  virtual ~Node() = default;

  // Does all the work of the clock edges before `until`, and calls nothing in SystemC. Everything that
  // arrives by then must be on its wires.
  virtual void advance(Time until) = 0;
  // Both bring what advance() is likely to touch into the host's cache: the state of a small node, and then
  // what is on its way through a busy one.
  virtual void warm() const {}
  virtual void warm_traffic(Time /*until*/) {}

  const std::string& name() const { return name_; }
  EventCalendar& calendar() { return calendar_; }
  const Clock& clock() const { return calendar_.clock(); }

 protected:
  Node(std::string name, Clock clock, unsigned ports) : name_(std::move(name)), calendar_(clock, ports) {}

  // step(cycle) does one cycle's work and returns the next cycle that has any.
  template <class Step>
  void run_cycles(Time until, Step step) {
    if (calendar_.wake() >= until) return;
    const Cycle end = clock().ceil(until);
    Cycle cycle = clock().floor(calendar_.wake());
    while (cycle < end) cycle = step(cycle);
    calendar_.sleep_until(cycle);
  }

 private:
  std::string name_;
  EventCalendar calendar_;
};

}  // namespace flitwise
