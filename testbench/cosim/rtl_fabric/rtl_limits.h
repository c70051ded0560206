#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/fabric/fabric.h"
#include "testbench/config/system.h"

namespace flitwise {

inline constexpr unsigned kRtlBufferDepth = 1024;
inline constexpr unsigned kRtlReplayFrames = 256;
// The RTL is clocked in every cycle, so this takes minutes.
inline constexpr Time kLongestRtlRun = 2000 * kMicrosecond;

// Throws InputError unless the RTL can be set to be this system, and can outlast its faults. A fixed delay
// may differ from the RTL's stages, since the comparison then shows by how much; the result has a note for
// each that does.
std::vector<std::string> require_rtl_system(const System& system, const Fabric& fabric);

}  // namespace flitwise
