#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "models/base/fifo.h"
#include "models/base/ids.h"
#include "models/base/preload.h"
#include "models/base/time.h"
#include "models/protocol/operation.h"
#include "models/protocol/span.h"

namespace flitwise {

// The duration of one span of a packet's way, up to 18 s, with its key.
class Mark {
 public:
  Mark(SpanKey key, Time duration) : bits_((static_cast<std::uint64_t>(duration) << kSpanKeyBits) | key) {}
  SpanKey key() const { return static_cast<SpanKey>(bits_ & ((1U << kSpanKeyBits) - 1)); }
  Time duration() const { return static_cast<Time>(bits_ >> kSpanKeyBits); }

 private:
  std::uint64_t bits_;
};

// A request, which its target turns into the response. It lives in a PacketPool, with its marks behind it and
// any payload before it, and belongs to one chip at a time: a sender does not touch it once it is on the
// wire.
struct Packet {
  Packet* next = nullptr;  // in its present queue or frame
  Time stamp = 0;          // the marks account for its time up to here
  std::uint64_t address = 0;
  GpuId src = 0;  // of this leg
  GpuId dst = 0;
  std::uint16_t bytes = 0;  // of the operation
  std::uint16_t wire_bytes = 0;
  std::uint16_t flits = 0;
  Port port = 0;  // for use by the chip that holds it
  Vc vc = 0;      // even for a request; its response takes the next
  OpKind kind = OpKind::kLoad;
  OpFlags flags;
  std::uint8_t marks = 0;
  std::uint8_t request_marks = 0;  // set by the target
  std::uint8_t stream = 0;         // which of a GPU's workloads it serves
  std::uint8_t retries = 0;
  OpStatus status = OpStatus::kOk;
  DataType type = DataType::kNone;
  GroupId group = 0;
  std::uint32_t op = 0;  // the source's number for the operation
  std::uint32_t tag = 0;
  std::uint32_t serial = 0;  // of a guarded request; a retry keeps it
  // Likewise: its source was down, and failed all its requests up to this serial number.
  std::uint32_t given_up = 0;
  // Request: the operand, or the 8 bytes that a write repeats. Response: the first 8 bytes read.
  // A posted store carries the size of its operation here, and its issue time in `compare`.
  std::uint64_t value = 0;
  std::uint64_t compare = 0;

  bool is_response() const { return vc % 2 != 0; }
  // A bundle keeps its members in `value`.
  Fifo<Packet> members() const { return std::bit_cast<Fifo<Packet>>(value); }
  void set_members(Fifo<Packet> members) { value = std::bit_cast<std::uint64_t>(members); }
  GpuId requester() const { return is_response() ? dst : src; }
  bool is_local() const { return src == dst && !flags.via_fabric; }
  bool carries_payload() const { return flags.is_payload && !is_local(); }
  // Whether its payload counts as delivered when its response is back. A write that may go twice does.
  bool counts_at_source() const { return is_read(kind) || flags.guarded; }
  // Only with flags.has_bytes.
  std::span<std::byte> payload() { return {reinterpret_cast<std::byte*>(this) - bytes, bytes}; }
  std::span<const std::byte> payload() const {
    return {reinterpret_cast<const std::byte*>(this) - bytes, bytes};
  }

  // Ends a span at `time`.
  void mark(SpanKey key, Time time) {
    const unsigned place = marks;
    reinterpret_cast<Mark*>(this + 1)[place] = Mark(key, time - std::exchange(stamp, time));
    marks = static_cast<std::uint8_t>(place + 1);
  }
  std::span<const Mark> trail() const { return {reinterpret_cast<const Mark*>(this + 1), marks}; }
};

// A packet with its marks takes at least so much.
inline constexpr std::size_t kLeastPacketBytes = (2 * kCacheLine) + sizeof(Mark);

inline void preload_packet(const Packet* packet) {
  for (std::size_t at = 0; at < kLeastPacketBytes; at += kCacheLine)
    preload(reinterpret_cast<const std::byte*>(packet) + at);
}

}  // namespace flitwise
