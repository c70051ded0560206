#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "models/phy/byte_channel.h"
#include "models/phy/frame_check.h"
#include "models/protocol/frame_bytes.h"

namespace flitwise {

// Decides the fate of one port's frames from their real bytes. Packets may be read only during a first
// transmission, so it keeps the bytes of as many frames as the link can replay.
class BitTruePort {
 public:
  struct Fate {
    bool corrupted = false;
    std::int64_t codewords = 0;
    std::int64_t bad_codewords = 0;
  };

  // The encoder and the decoder are new.
  struct Reconfigured {};
  struct FrameSent {
    Cycle slot;
    const Bytes& bytes;
  };

  BitTruePort(const PhyProfile& profile, Random random) : profile_(&profile), channel_(profile, random) {}

  void set_replay_depth(std::uint32_t frames) { depth_ = std::max(depth_, frames); }
  // Slots are numbered afresh. The kept frames and the random stream go on.
  void reconfigure(const PhyProfile& profile);

  // On a dark wire it only keeps the bytes.
  Fate send(Cycle slot, const Frame& frame);
  bool spares(Cycle first, Cycle end) { return channel_.spares(first, end, probe); }

  Probe probe;  // TwinStep<Crc32>, TwinStep<RsEncoder>, TwinStep<RsSyndrome> and the two above

 private:
  const Bytes& bytes_of(const Frame& frame, std::size_t wire_bytes);

  const PhyProfile* profile_;
  ByteChannel channel_;
  FrameCheck check_{probe};

  std::deque<Bytes> kept_;
  std::uint32_t oldest_serial_ = 0;
  std::uint32_t depth_ = 1;
  Bytes received_;
};

}  // namespace flitwise
