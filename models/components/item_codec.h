#pragma once

#include <flitwise/component.h>
#include <cstddef>
#include <cstdint>

#include "models/protocol/frame.h"
#include "models/protocol/packet_pool.h"

namespace flitwise {

// Throws CheckFailure unless it is an access that a component can carry.
void check_access(OpKind kind, std::uint64_t address, std::uint64_t bytes, std::size_t data_bytes,
                  DataType type);

// Turns the items that cross a socket by value into the pooled packets of one component, and back.
class ItemCodec {
 public:
  ItemCodec(const Settings& settings, unsigned vcs, SpanTable& spans);

  PacketPool& pool() { return pool_; }

  // Throws CheckFailure for an item that no fabric of these settings could hold.
  Packet* to_packet(const PacketItem& item, Time arrival);
  // It gives the packet back to the pool. A read that was `served` has its data, though it is no response
  // yet.
  PacketItem to_item(Packet* packet, Time now, bool served = false);

  // It is sound, whatever the item says.
  Frame to_frame(const FrameItem& item, bool with_packets);
  void give_back(Packet* chain);

 private:
  Packet* to_bundle(const PacketItem& item, Time arrival);

  PacketFormat format_;
  unsigned line_bytes_;
  unsigned vcs_;
  int classes_;
  SpanKey outside_span_;
  PacketPool pool_;
};

inline Control to_control(const ControlItem& item) {
  return {item.expected % (1U << 24), item.nacks, item.freed, item.vc};
}

inline ControlItem to_item(Time time, Control control) {
  return {time, control.expected(), control.nacks(), control.vc(), control.freed()};
}

}  // namespace flitwise
