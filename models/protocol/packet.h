#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <flitwise/policy.h>
#include "models/base/check.h"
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

struct Packet;

// What each kind of packet has for itself.
struct Operands {
  std::uint64_t value = 0;  // the operand, the 8 bytes that a write repeats, or the first 8 bytes read
  union {
    std::uint64_t compare = 0;  // of atomic_cas
    std::uint64_t signal;       // with flags.signals
  };
};

// Its target completes the operation, and so must know these of it.
struct PostedStore {
  std::uint64_t operation_bytes;
  Time issued;
};

struct Bundle {
  Fifo<Packet> members;
  std::uint64_t path_key;  // routed on, as an access's address is
};

// A cell holds pieces of its flow's packets, which are numbered in a row.
struct CellHeader {
  Fifo<Packet> packets;        // those that end in it travel with it
  std::uint32_t wanted_bytes;  // so far, by the flow
  std::uint32_t wanted_packets;
  std::uint32_t sequence;  // of the first piece's packet
  std::uint32_t pieces : 8;
  // The cells over which the first packet is spread, and the last.
  std::uint32_t first_cells : 12;
  std::uint32_t last_cells : 12;
};

// A request or a grant between cell edges.
struct CellControl {
  enum class Kind : std::uint8_t { kRequest, kGrant };

  Kind kind;
  Vc flow_vc;
  std::uint32_t packets;  // wanted, or granted, so far
  std::uint32_t bytes;    // wanted so far
};

// A request, which its target turns into the response. It lives in a PacketPool, with its marks behind it and
// any payload before it, and belongs to one chip at a time: a sender does not touch it once it is on the
// wire.
struct Packet {
  Packet() : operands() {}

  Packet* next = nullptr;  // in its present queue or frame
  Time stamp = 0;          // the marks account for its time up to here
  std::uint64_t address = 0;
  GpuId src = 0;  // of this leg
  GpuId dst = 0;
  std::uint16_t bytes = 0;  // of the operation
  std::uint16_t wire_bytes = 0;
  std::uint16_t flits = 0;
  Port input = kNoPort;  // of the chip that holds it: the receive buffer that it occupies
  Port output = 0;       // likewise: the port by which it will leave
  Vc vc = 0;             // even for a request; its response takes the next
  Vc input_vc = 0;       // in a crossbar, where `vc` is already that of the output
  OpKind kind = OpKind::kLoad;
  OpFlags flags;
  std::uint8_t marks = 0;
  std::uint8_t mark_room = 0;      // set by the pool
  std::uint8_t request_marks = 0;  // set by the target
  std::uint8_t stream : 4 = 0;     // which of a GPU's workloads it serves
  TrafficClass traffic_class : 4 = 0;
  std::uint8_t retries = 0;
  OpStatus status = OpStatus::kOk;
  DataType type = DataType::kNone;
  union {
    GroupId group = 0;
    GpuId via;  // with flags.has_via
  };
  std::uint32_t op = 0;  // the source's number for the operation
  std::uint32_t tag = 0;
  std::uint32_t serial = 0;  // of a guarded request; a retry keeps it
  // Likewise: its source was down, and failed all its requests up to this serial number.
  std::uint32_t given_up = 0;
  std::uint32_t entry = 0;  // with flags.is_member: in the switch's reduction table
  union {
    Operands operands;
    PostedStore posted;   // with flags.posted
    Bundle bundle;        // with flags.is_bundle
    CellHeader cell;      // with flags.is_cell, on a channel for data
    CellControl control;  // with flags.is_cell, on the channel for grants
  };

  bool is_response() const { return vc % 2 != 0; }
  GpuId requester() const { return is_response() ? dst : src; }
  bool is_local() const { return src == dst && !flags.via_fabric; }
  bool carries_payload() const { return flags.is_payload && !is_local(); }
  // Whether its payload counts as delivered when its response is back. A write that may go twice does.
  bool counts_at_source() const { return is_read(kind) || flags.guarded; }
  // The operation's own bytes on this leg. Not for a bundle or a cell.
  unsigned leg_bytes() const {
    return is_response() ? (is_write(kind) ? 0 : bytes) : (is_read(kind) ? 0 : bytes);
  }
  // Only with flags.has_bytes.
  std::span<std::byte> payload() { return {reinterpret_cast<std::byte*>(this) - bytes, bytes}; }
  std::span<const std::byte> payload() const {
    return {reinterpret_cast<const std::byte*>(this) - bytes, bytes};
  }

  // Ends a span at `time`.
  void mark(SpanKey key, Time time) {
    const unsigned place = marks;
    check(place < mark_room, "a packet passed more stages than its path should have");
    reinterpret_cast<Mark*>(this + 1)[place] = Mark(key, time - std::exchange(stamp, time));
    marks = static_cast<std::uint8_t>(place + 1);
  }
  std::span<const Mark> trail() const { return {reinterpret_cast<const Mark*>(this + 1), marks}; }

  // For policies.
  [[gnu::cold]] PacketInfo info() const {
    Time injected = stamp;
    for (const Mark each : trail()) injected -= each.duration();
    return {src, dst, vc, flits, stamp, injected};
  }
};

// A packet with its marks takes at least so much.
inline constexpr std::size_t kLeastPacketBytes = (2 * kCacheLine) + sizeof(Mark);

inline void preload_packet(const Packet* packet) {
  for (std::size_t at = 0; at < kLeastPacketBytes; at += kCacheLine)
    preload(reinterpret_cast<const std::byte*>(packet) + at);
}

}  // namespace flitwise
