#pragma once

#include <cstdint>
#include <vector>

#include <flitwise/policy.h>
#include <string>
#include "models/interfaces/cell_config.h"
#include "models/interfaces/traffic_classes.h"
#include "models/kernel/loss_reporter.h"
#include "models/protocol/packet_pool.h"
#include "models/protocol/span.h"

namespace flitwise {

// What every chip of a fabric is built with.
struct ChipContext {
  std::uint64_t seed = 1;
  std::string scope{};                 // with a chip's name, it names the random streams of that chip
  const Policies* policies = nullptr;  // the user's own
  SpanTable* spans = nullptr;
  PacketPool* packets = nullptr;
  unsigned vcs = 2;
  TrafficClasses classes{};
  const CellProfile* cells = nullptr;  // under cell_spray
  const Groups* groups = nullptr;      // where there is multicast or reduction
  std::uint32_t reduction_stuck_bits = 0;
  std::vector<LinkAlarm>* alarms = nullptr;  // null if no link is ever to give up
  std::vector<Loss>* losses = nullptr;       // only in a fabric that may lose packets
  ChipId chip = 0;                           // for both
  Time request_timeout = 0;

  std::string path(const std::string& name) const { return scope.empty() ? name : scope + '.' + name; }
  LossReporter loss_reporter(Clock clock) const { return {*packets, losses, chip, clock}; }
};

}  // namespace flitwise
