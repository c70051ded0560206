#pragma once

#include <flitwise/component.h>

namespace flitwise {

// The link layer of one port, at gpu.clock_ghz: virtual channels, framing, flow control and replay. A channel
// has room while fewer than transaction.queue_flits wait in it.
class LinkModule final : public Component {
 public:
  LinkModule(const sc_core::sc_module_name& name, const Settings& settings);

  LinkStats stats() const;

  PacketSocket packets{"packets"};
  FrameSocket frames{"frames"};
};

}  // namespace flitwise
