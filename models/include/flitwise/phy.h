#pragma once

#include <flitwise/component.h>

namespace flitwise {

// One end of a cable. It sends each frame with its time of arrival and its fate, and hands what it receives
// to the link at the first edge of gpu.clock_ghz after the decoding.
class PhyModule final : public Component {
 public:
  PhyModule(const sc_core::sc_module_name& name, const Settings& settings);

  PhyStats stats() const;

  FrameSocket frames{"frames"};
  CableSocket cable{"cable"};
};

}  // namespace flitwise
