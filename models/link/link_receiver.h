#pragma once

#include <cstdint>
#include <vector>

#include "models/link/link_flow_control.h"
#include "models/link/packer.h"

namespace flitwise {

// Checks the frames that a PHY delivers, acknowledges them, and hands their packets to the client.
//
// To cut through, it hands on a packet before all of it has come. Of fixed frames it waits for the first to
// be checked. A frame of one packet goes on unchecked, and if it is bad, what has gone on is a poisoned copy.
// The first receiver that has that copy whole drops it.
class LinkReceiver {
 public:
  struct Stats {
    std::uint64_t frames_corrupted = 0;
    std::uint64_t packets_poisoned = 0;
  };

  // Without a packer, bundles are handed on whole.
  LinkReceiver(const LinkContext& context, LinkFlowControl& flow, Packer* packer, const ChipContext& chip);

  void connect(LinkClient& client) { client_ = &client; }
  void cut_through() { cuts_through_ = true; }

  // One ACK answers all the frames that a port gets in a cycle.
  void receive(Cycle cycle, Port index, const Frame& frame, bool is_last);
  // Of a frame that ends in a later cycle.
  void receive_head(Cycle cycle, Port index, const Frame& frame);

  // The packets of so many frames are this chip's.
  static std::uint32_t frames_taken(const LinkPort& port) {
    return port.frames_accepted + (is_within_frame(port) ? 1 : 0);
  }
  void take_down(Cycle cycle, LinkPort& port);
  static void restart(LinkPort& port);

  const Stats& stats() const { return stats_; }

 private:
  // An open packet that waits here for its last frame.
  struct Held {
    Packet* packet = nullptr;
    std::uint32_t slots = 0;
  };

  static bool is_within_frame(const LinkPort& port) {
    return port.open.is_passed_on && port.profile->frame_capacity == Framer::kOnePacket;
  }
  static void mark_cable(const LinkProfile& profile, Packet& packet, std::uint32_t slots, Time arrival,
                         bool replayed);
  void unpack(Cycle cycle, LinkPort& port, const Frame& frame);
  [[gnu::noinline]] void open_packet(Cycle cycle, LinkPort& port, const Frame& frame, Packet* packet);
  void close_packet(Cycle cycle, LinkPort& port, const Frame& frame);
  void deliver(Cycle cycle, LinkPort& port, const Frame& frame, Packet* packet, std::uint32_t slots);
  [[gnu::noinline]] void deliver_unusual(Cycle cycle, LinkPort& port, Packet* packet);
  [[gnu::noinline]] Packet* poisoned_copy(LinkPort& port, const Packet& packet);

  LinkPort* ports_;
  LinkFlowControl* flow_;
  LinkClient* client_ = nullptr;
  Packer* packer_;
  bool cuts_through_ = false;
  PacketPool* packets_;
  LossReporter losses_;
  std::vector<Held> held_;  // by port
  Stats stats_;
};

}  // namespace flitwise
