#include "models/phy/frame_check.h"

#include "models/base/check.h"

namespace flitwise {

std::uint32_t FrameCheck::crc_of(const Bytes& bytes) { return crc_.of(bytes, steps_to<Crc32>(*probe_)); }

void FrameCheck::append_crc(Bytes& bytes) {
  const std::uint32_t crc = crc_of(bytes);
  for (int i = 0; i < kCrcBytes; ++i) bytes.push_back(static_cast<std::uint8_t>(crc >> (8 * i)));
}

bool FrameCheck::passes(const Bytes& received, const Bytes& sent) {
  const bool is_right = crc_of(received) == kCrcResidue;
  check(!is_right || received == sent, "a corrupted frame passed its CRC");
  return is_right;
}

}  // namespace flitwise
