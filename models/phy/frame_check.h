#pragma once

#include "models/blocks/crc32.h"
#include "models/interfaces/probe.h"
#include "models/protocol/frame_bytes.h"

namespace flitwise {

inline constexpr int kCrcBytes = 4;

// Any message that ends in its own CRC has this one.
inline constexpr std::uint32_t kCrcResidue = 0x2144df1c;

// The CRC of one wire's frames, at both of its ends.
class FrameCheck {
 public:
  explicit FrameCheck(const Probe& probe) : probe_(&probe) {}

  void append_crc(Bytes& bytes);
  // The receiver's verdict, from the received bytes alone. Throws CheckFailure if it passes a frame that
  // differs from the one sent, since the simulation would go on with the right packets.
  bool passes(const Bytes& received, const Bytes& sent);

 private:
  std::uint32_t crc_of(const Bytes& bytes);

  Crc32 crc_;
  const Probe* probe_;
};

inline void append_crc(Bytes& bytes) { FrameCheck(Probe()).append_crc(bytes); }

inline bool has_right_crc(const Bytes& bytes) { return Crc32().of(bytes) == kCrcResidue; }
// For a frame whose fate was drawn, and not found from its bits.
inline void spoil_crc(Bytes& bytes) {
  if (!bytes.empty() && has_right_crc(bytes)) bytes.back() ^= 1U;
}

}  // namespace flitwise
