#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#include "models/protocol/packet.h"

namespace flitwise {

// Storage for packets and their marks. It grows to the most that are in flight at once.
class PacketPool {
 public:
  struct Losses {
    std::uint64_t packets = 0;
    std::uint64_t posted_bytes = 0;  // of the first stream; no source learns of them
  };

  // Packets can have real bytes up to `payload_bytes`.
  explicit PacketPool(unsigned marks_per_packet, unsigned payload_bytes = 0);

  Packet* take() {
    if (free_.empty()) [[unlikely]] {
      grow();
    }
    void* const place = free_.back();
    free_.pop_back();
    Packet* const packet = new (place) Packet;
    packet->mark_room = mark_room_;
    return packet;
  }
  // With its marks and payload.
  Packet* copy(const Packet& packet);
  bool holds_bytes() const { return payload_bytes_ != 0; }
  void give_back(Packet* packet) { free_.push_back(packet); }
  void count_loss(const Packet& packet);
  const Losses& losses() const { return losses_; }
  std::int64_t made() const { return made_; }
  std::size_t spare() const { return free_.size(); }
  // Evens out the spare packets of two pools of one kind, if they differ by much. Both must live as long.
  void share_with(PacketPool& poorer);
  // Where packets move between pools, only the sum means anything.
  std::int64_t in_use() const { return made_ - static_cast<std::int64_t>(free_.size()); }

 private:
  struct alignas(64) Line {};

  void grow();

  std::size_t payload_bytes_;
  std::size_t stride_;
  std::uint8_t mark_room_;
  std::int64_t made_ = 0;
  Losses losses_;
  std::vector<void*> free_;
  std::vector<std::vector<Line>> blocks_;
};

}  // namespace flitwise
