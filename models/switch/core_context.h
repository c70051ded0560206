#pragma once

#include <string_view>

#include <flitwise/settings.h>
#include "models/base/time.h"
#include "models/interfaces/layers.h"
#include "models/interfaces/traffic_classes.h"
#include "models/protocol/span.h"

namespace flitwise {

// What a switch core is built with.
struct CoreContext {
  SwitchConfig config;
  unsigned radix;
  unsigned vcs;
  unsigned longest_flits;  // of any packet
  Clock clock;
  Time pipeline;       // the delay of the routing stage
  double gbyte_per_s;  // of the fastest link
  SpanTable* spans;
  LinkService* link;
  const Policies* policies;  // the user's own
  std::string_view chip{};
  std::uint64_t seed = 0;  // of its allocator
  TrafficClasses classes{};

  // From a packet's arrival until it leaves the receive buffer.
  SpanKey entry_span(std::string_view wait) const {
    return spans->add({.stages = {{"pipeline", pipeline}, {wait}}});
  }
  // Over a wire inside the core, and through the buffer at its end.
  SpanKey inner_span(int order, std::string_view wire, std::string_view wait) const {
    return spans->add({.order = order, .stages = {{wire, clock.edge(config.wire_cycles)}, {wait}}});
  }
};

}  // namespace flitwise
