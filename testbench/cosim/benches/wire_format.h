// The sizes and fields that rtl/link/port.sv and its clients agree on. models/protocol/frame_bytes.h has the
// layout.
#pragma once

#include <cstdint>
#include <span>

namespace flitwise {

inline constexpr unsigned kFlitBytes = 20;  // and of a slot
inline constexpr unsigned kFlitBits = 8 * kFlitBytes;
inline constexpr unsigned kCodewordSlots = 32;  // and beats
inline constexpr unsigned kBeatSymbols = 17;
inline constexpr unsigned kBeatBits = 10 * kBeatSymbols;
inline constexpr unsigned kPortLanes = 4;
inline constexpr unsigned kPortMaxFlits = 16;
inline constexpr unsigned kPayloadStart = 31;
inline constexpr unsigned kTrailerBytes = 5;

// A number in a packet's bytes.
struct PacketField {
  unsigned first;
  unsigned bytes;

  std::uint64_t of(std::span<const std::uint8_t> packet) const {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < bytes; ++i) value |= std::uint64_t{packet[first + i]} << (8 * i);
    return value;
  }
  void put(std::span<std::uint8_t> packet, std::uint64_t value) const {
    for (unsigned i = 0; i < bytes; ++i) packet[first + i] = static_cast<std::uint8_t>(value >> (8 * i));
  }
};

inline constexpr PacketField kTypeField{0, 1};
inline constexpr PacketField kFlitsField{1, 2};
inline constexpr PacketField kSequenceField{3, 3};
inline constexpr PacketField kChannelField{6, 1};
inline constexpr PacketField kDstField{7, 2};
inline constexpr PacketField kSrcField{9, 2};
inline constexpr PacketField kTagField{15, 4};
inline constexpr PacketField kSerialField{19, 4};

}  // namespace flitwise
