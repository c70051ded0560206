#pragma once

#include <algorithm>
#include <vector>

#include "models/base/time.h"
#include "models/protocol/packet.h"

namespace flitwise {

// How many cycles a packet holds a path inside a switch: its bytes at the path's rate, and at least one.
// Where that is no whole number, some packets round up and others down. Each input and output carries the
// remainder, so that it delivers its rate at any clock.
class TransferClock {
 public:
  TransferClock(Clock clock, double gbyte_per_s, unsigned radix)
      : clock_(clock), rate_(gbyte_per_s), input_slack_(radix), output_slack_(radix) {}

  // Once, when the packet enters the core.
  void round(Packet& packet, Port input, Port output) {
    const Time exact = exact_time(packet);
    const Time rest = exact - clock_.edge(clock_.floor(exact));
    packet.flags.rounds_up = rest != 0 && input_slack_[input] + output_slack_[output] < 2 * rest;
    if (rest == 0) return;
    const Time gained = (packet.flags.rounds_up ? clock_.period() : 0) - rest;
    input_slack_[input] += gained;
    output_slack_[output] += gained;
  }
  Cycle cycles(const Packet& packet) const {
    return clock_.floor(exact_time(packet)) + (packet.flags.rounds_up ? 1 : 0);
  }

 private:
  Time exact_time(const Packet& packet) const {
    return std::max(clock_.period(), rate_.time_for(packet.wire_bytes));
  }

  Clock clock_;
  ByteRate rate_;
  // By port: the time that its packets were given, less what they needed.
  std::vector<Time> input_slack_;
  std::vector<Time> output_slack_;
};

}  // namespace flitwise
