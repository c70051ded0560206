#pragma once

#include <deque>
#include <map>

#include "testbench/cosim/benches/wire_format.h"
#include "testbench/cosim/lockstep.h"

namespace flitwise {

class SwitchPins final : public Lockstep {
 public:
  using Lockstep::Lockstep;

  const unsigned channels = size(0) * size(2);  // of all ports
  RtlSignal& in_valid = input("in_valid_i", 1, channels);
  RtlSignal& in_last = input("in_last_i", 1, channels);
  RtlSignal& in_data = input("in_data_i", kFlitBits, channels);
  RtlSignal& out_room = input("out_room_i", 1, channels);
  RtlSignal& in_ready = output("in_ready_o", 1, channels);
  RtlSignal& out_valid = output("out_valid_o", 1, channels);
  RtlSignal& out_last = output("out_last_o", 1, size(0));
  RtlSignal& out_data = output("out_data_o", kFlitBits, size(0));
};

struct SwitchFlit {
  std::array<std::uint8_t, kFlitBytes> bytes;
  unsigned vc;
  bool is_last;
};

// The contract of the tiled switch. A design may arbitrate in any way, and take any time.
class SwitchScoreboard {
 public:
  explicit SwitchScoreboard(SwitchPins& rtl) : rtl_(&rtl), leaving_(rtl.size(0)), last_room_(rtl.channels) {}

  // Its head names its input.
  void expect(unsigned output, const std::deque<SwitchFlit>& packet);
  // After each step. Throws RuleBroken.
  void observe();
  bool is_drained() const { return flits_ == 0; }

 private:
  using Way = std::array<Word, 3>;  // input, output and channel

  void observe_output(unsigned port);

  SwitchPins* rtl_;
  std::map<Way, std::deque<SwitchFlit>> ways_;
  std::vector<std::optional<Way>> leaving_;      // by output
  std::vector<std::optional<Cycle>> last_room_;  // by output and channel
  std::uint64_t flits_ = 0;
  Cycle stopped_cycles_ = 0;
};

}  // namespace flitwise
