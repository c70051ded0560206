#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/protocol/frame.h"

namespace flitwise {

using Bytes = std::vector<std::uint8_t>;

// The bytes of a frame that its CRC covers, padded with zeros to `least_bytes`. Numbers are little-endian.
//
//   frame:   sequence 3, packets 2, then each packet that starts in the frame
//   packet:  kind 1, flags 1, channel 1, source 2, destination 2, size 2, tag 4, address 8, then its payload
//
// It reads the packets, so only a first transmission may call it.
Bytes encode_frame(const Frame& frame, std::size_t least_bytes);

}  // namespace flitwise
