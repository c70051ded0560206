#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/protocol/frame.h"

namespace flitwise {

using Bytes = std::vector<std::uint8_t>;

// The bytes of a frame that its CRC covers, at least `least_bytes` of them. Numbers are little-endian.
//
//   frame:   a 1, slots 2, sequence 3, each packet that starts in the frame, zeros, and a 1 if one is
//   poisoned packet:  channel 1, destination 2, source 2, kind 1, flags 1, size 2, tag 4, serial 4, address
//   8, payload
//
// It reads the packets, so only a first transmission may call it.
Bytes encode_frame(const Frame& frame, std::size_t least_bytes);

// Likewise of a slot that has nothing but the latest control of each channel; `ack` is the latest of all.
//
//   a 2, a bit for each channel that is paused 1, expected 3, NACKs 1, the flits that each has freed 2, zeros
Bytes encode_controls(Control ack, std::span<const Control> by_channel, bool pauses, std::size_t least_bytes);

}  // namespace flitwise
