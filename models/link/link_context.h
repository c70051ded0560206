#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "models/interfaces/chip_context.h"
#include "models/interfaces/layers.h"
#include "models/link/link_port.h"

namespace flitwise {

// Tells the fabric, once, that a port has given up.
class LinkAlarms {
 public:
  LinkAlarms(const ChipContext& context, std::size_t ports)
      : alarms_(context.alarms), chip_(context.chip), is_raised_(ports) {}

  void raise(Time now, Port port) {
    if (alarms_ != nullptr && !is_raised_[port])
      alarms_->push_back({.time = now, .chip = chip_, .port = port});
    is_raised_[port] = true;
  }
  void rearm(Port port) { is_raised_[port] = false; }

 private:
  std::vector<LinkAlarm>* alarms_;
  ChipId chip_;
  std::vector<bool> is_raised_;
};

// What the parts of a link layer share.
struct LinkContext {
  std::span<LinkPort> ports;
  EventCalendar* calendar;
  Clock clock;
  PhyService* phy;
  LinkAlarms* alarms;
  SpanKey queue_span;
  TrafficClasses classes;
};

}  // namespace flitwise
