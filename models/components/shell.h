#pragma once

#include <flitwise/component.h>
#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "models/chip/chip.h"
#include "models/components/item_codec.h"
#include "models/kernel/kernel_time.h"

namespace flitwise {

// What stands between a component's sockets and the classes that the fabric runs. It gives them all that a
// fabric would, and maps the kernel's time onto their cycles.
class Shell {
 public:
  virtual ~Shell() = default;
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;

  // The component's process.
  void run() {
    attempt([&] { wake_at(work()); });
  }
  const sc_core::sc_event& wake_event() const { return wake_; }
  // Further events that wake the process.
  virtual std::vector<const sc_core::sc_event*> watched_events() const { return {}; }
  void trace(sc_core::sc_trace_file* file, const std::string& name);

  // Runs what a socket or the process asks for, and reports a fault.
  template <class Action>
  void attempt(Action action) {
    try {
      action();
      finish_action();
    } catch (const CheckFailure& failure) {
      report(failure.what());
    }
  }
  // Throws CheckFailure unless something that arrives then can still be acted on, and is in its order.
  void check_arrival(Time arrival, Time& last) const;
  // No earlier wake-up is put off. kNever does nothing.
  void wake_at(Time time);

  ItemCodec& codec() { return codec_; }

 protected:
  Shell(const Component& component, const Settings& settings, double clock_ghz);

  // Does what is due, and returns when there is more to do.
  virtual Time work() = 0;

  // That of the next clock edge, or of the one that the kernel's time stands for.
  Cycle cycle_now() const { return clock_.ceil(std::max<Time>(0, kernel_now() - tick_ + 1)); }
  const PortProfile* profile_of(const PortConfig& port);
  // As Socket::terms: of a socket for packets, and of one for frames.
  std::vector<std::pair<std::string, double>> terms() const;
  std::vector<std::pair<std::string, double>> terms(const PortConfig& port) const;
  Routing routing() const;
  RouteTable route_table(const RouteList& routes, unsigned ports) const;
  // Throws an InputError that names the component.
  [[noreturn]] void refuse(const std::string& why) const;

  void add_trace(std::string name, std::function<std::uint64_t()> value) {
    traces_.push_back({std::move(name), std::move(value)});
  }
  void add_traces(const PhyLayer& phy);
  void add_traces(const LinkLayer& link, unsigned ports);

  std::string path_;
  std::string name_;  // without those of its parents
  Settings settings_;
  Clock clock_;
  Time tick_ = kernel_tick();
  SpanTable spans_;
  ItemCodec codec_;
  std::vector<LinkAlarm> alarms_;
  ChipContext context_;

 private:
  struct Trace {
    std::string name;
    std::function<std::uint64_t()> read;
    sc_dt::uint64 value = 0;
  };

  const Settings& checked(const Settings& settings) const;
  void finish_action();
  void report(const std::string& what) const;

  std::deque<std::pair<PortConfig, PortProfile>> profiles_;
  std::deque<Trace> traces_;
  bool is_traced_ = false;
  sc_core::sc_event wake_;
};

PhyStats stats_of(const PhyLayer& phy);
LinkStats stats_of(const LinkLayer& link);

}  // namespace flitwise
