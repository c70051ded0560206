#include "models/protocol/packet_pool.h"

#include "models/base/check.h"

#include <algorithm>
#include <cstring>

namespace flitwise {
namespace {

constexpr std::size_t kPacketsPerBlock = 1024;
constexpr std::size_t kAlignment = alignof(Packet);

}  // namespace

PacketPool::PacketPool(unsigned marks_per_packet, unsigned payload_bytes)
    : payload_bytes_(ceil_div<std::size_t>(payload_bytes, kAlignment) * kAlignment),
      stride_(payload_bytes_ +
              std::max(kLeastPacketBytes, sizeof(Packet) + (marks_per_packet * sizeof(Mark)))),
      mark_room_(static_cast<std::uint8_t>(marks_per_packet)) {
  if (marks_per_packet > UINT8_MAX) throw InputError("the longest path has too many hops to be timed");
}

Packet* PacketPool::copy(const Packet& packet) {
  Packet* const twin = take();
  const std::size_t before = packet.flags.has_bytes ? packet.bytes : 0;
  std::memcpy(reinterpret_cast<std::byte*>(twin) - before,
              reinterpret_cast<const std::byte*>(&packet) - before,
              before + sizeof(Packet) + packet.trail().size_bytes());
  return twin;
}

void PacketPool::count_loss(const Packet& packet) {
  ++losses_.packets;
  if (packet.flags.posted && packet.stream == 0) losses_.posted_bytes += packet.bytes;
}

void PacketPool::share_with(PacketPool& poorer) {
  if (spare() < poorer.spare() + kPacketsPerBlock) return;
  const std::size_t kept = (spare() + poorer.spare()) / 2;
  poorer.free_.insert(poorer.free_.end(), free_.begin() + static_cast<std::ptrdiff_t>(kept), free_.end());
  free_.resize(kept);
}

void PacketPool::grow() {
  std::vector<Line>& block = blocks_.emplace_back(kPacketsPerBlock * stride_ / sizeof(Line));
  auto* const first = reinterpret_cast<std::byte*>(block.data());
  for (std::size_t i = kPacketsPerBlock; i-- > 0;) free_.push_back(first + (i * stride_) + payload_bytes_);
  made_ += kPacketsPerBlock;
}

}  // namespace flitwise
