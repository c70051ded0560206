#pragma once

#include <array>
#include <deque>
#include <functional>

#include "models/base/time.h"
#include "models/protocol/frame_bytes.h"
#include "testbench/cosim/module/rtl_instance.h"

namespace flitwise {

// Watches the pins of an RTL port with two channels, for when each packet has its first slot and when it
// arrives.
class PortMonitor {
 public:
  struct Counts {
    std::uint64_t packets = 0;  // that have arrived
    std::uint64_t poisoned = 0;
    std::uint64_t codewords_lost = 0;
    std::uint64_t falls = 0;  // of the link
  };
  // Gets at least the packet's first two flits.
  using Listener = std::function<void(const Bytes& packet, Cycle cycle)>;

  PortMonitor(const RtlInstance& port, Listener on_leaving, Listener on_arrival, Counts& counts);

  // In every cycle, once the port's inputs have settled.
  void look(Cycle cycle);

 private:
  struct Channel {
    RtlBits tx_valid, tx_last, tx_data, tx_left, rx_valid, rx_ready, rx_last, rx_poisoned, rx_data, rx_flits;
    std::deque<Bytes> queued{};
    bool in_packet = false;
    Bytes received{};
    std::uint64_t taken_flits = 0;
    std::deque<std::pair<std::uint64_t, Cycle>> offers{};  // when so many flits had been offered
  };

  void look_at_sender(Channel& channel, Cycle cycle);
  void look_at_receiver(Channel& channel, Cycle cycle);

  std::vector<Channel> channels_;
  RtlBits up_;
  RtlBits error_;
  bool was_up_ = true;
  Listener on_leaving_;
  Listener on_arrival_;
  Counts* counts_;
};

}  // namespace flitwise
