// Each test has a process of its own, since SystemC elaborates once. The default settings have links of 64 B
// a nanosecond with 3 ns of SerDes, and clocks of 1 GHz.

#pragma once

#include <flitwise/component.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace flitwise {

inline std::vector<std::uint8_t> counting_bytes(std::size_t count, unsigned first = 0) {
  std::vector<std::uint8_t> bytes(count);
  for (std::size_t i = 0; i < count; ++i) bytes[i] = static_cast<std::uint8_t>(first + i);
  return bytes;
}

inline void run_ns(double ns) { sc_core::sc_start(ns, sc_core::SC_NS); }

// Keeps what it receives. It releases that only if told to.
struct Sink {
  explicit Sink(PacketSocket& peer, bool releases = true) {
    socket.bind(peer);
    socket.on_receive([this, releases](const PacketItem& packet) {
      packets.push_back(packet);
      if (releases) socket.release(packet);
    });
  }

  PacketSocket socket;
  std::vector<PacketItem> packets;
};

template <class SocketType>
struct WireSink {
  explicit WireSink(SocketType& peer) {
    socket.bind(peer);
    socket.on_frame([this](const FrameItem& frame) { frames.push_back(frame); });
    socket.on_control([this](const ControlItem& control) {
      controls.push_back(control);
      return true;
    });
  }

  SocketType socket;
  std::vector<FrameItem> frames;
  std::vector<ControlItem> controls;
};

// Calls the action, and then runs the kernel dry. Returns what either has thrown or reported.
template <class Action>
std::string failure_of(Action action) {
  try {
    action();
    sc_core::sc_start();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no failure";
}

}  // namespace flitwise
