#pragma once

#include "testbench/cosim/benches/crossbar_needs.h"
#include "testbench/cosim/lockstep.h"

namespace flitwise {

class SwitchCorePins : public Lockstep {
 public:
  static constexpr unsigned kFieldBits = 16;

  using Lockstep::Lockstep;

  // No input has a packet, and all fields are noise.
  void push_nothing() {
    push.clear();
    for (RtlSignal* field :
         {&push_input_channel, &push_output, &push_output_channel, &push_tag, &push_flits, &push_cycles}) {
      for (unsigned port = 0; port < size(); ++port) field->put(noise()(), port);
    }
  }

  const unsigned channel_bits = index_bits(size(1));
  RtlSignal& iterations = setting("iterations_i", std::bit_width(kMostRtlIterations));
  RtlSignal& store_and_forward = setting("store_and_forward_i", 1);
  RtlSignal& hold = input("hold_i");
  RtlSignal& push = input("push_i", size());
  RtlSignal& push_input_channel = input("push_input_channel_i", channel_bits, size());
  RtlSignal& push_output = input("push_output_i", index_bits(size()), size());
  RtlSignal& push_output_channel = input("push_output_channel_i", channel_bits, size());
  RtlSignal& push_tag = input("push_tag_i", kFieldBits, size());
  RtlSignal& push_flits = input("push_flits_i", kFieldBits, size());
  RtlSignal& push_cycles = input("push_cycles_i", kFieldBits, size());
  RtlSignal& output_room = input("room_i", size(), size(1));
  RtlSignal& send = output("send_o", size());
  RtlSignal& send_channel = output("send_channel_o", channel_bits, size());
  RtlSignal& send_tag = output("send_tag_o", kFieldBits, size());
  RtlSignal& send_flits = output("send_flits_o", kFieldBits, size());
  RtlSignal& releases = output("release_o", size());
  RtlSignal& release_channel = output("release_channel_o", channel_bits, size());
  RtlSignal& release_flits = output("release_flits_o", kFieldBits, size());
};

}  // namespace flitwise
