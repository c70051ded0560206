#pragma once

#include <cstdint>

#include "models/link/link_flow_control.h"
#include "models/link/packer.h"

namespace flitwise {

// Checks the frames that a PHY delivers, acknowledges them, and hands their packets to the client.
class LinkReceiver {
 public:
  // Without a packer, bundles are handed on whole.
  LinkReceiver(const LinkContext& context, LinkFlowControl& flow, Packer* packer)
      : ports_(context.ports.data()), flow_(&flow), packer_(packer), clock_(context.clock) {}

  void connect(LinkClient& client) { client_ = &client; }
  // One ACK answers all the frames that a port gets in a cycle.
  void receive(Cycle cycle, Port index, const Frame& frame, bool is_last);
  static void restart(LinkPort& port);

  std::uint64_t frames_corrupted() const { return frames_corrupted_; }

 private:
  void unpack(Cycle cycle, LinkPort& port, const Frame& frame);
  [[gnu::noinline]] void unpack_bundle(Cycle cycle, Packet* bundle);

  LinkPort* ports_;
  LinkFlowControl* flow_;
  LinkClient* client_ = nullptr;
  Packer* packer_;
  Clock clock_;
  std::uint64_t frames_corrupted_ = 0;
};

}  // namespace flitwise
