#pragma once

#include "models/kernel/wire.h"

namespace flitwise {

// Takes what is posted to a wire that the sender may not touch: one of another thread, or one beyond a
// socket.
class Relay {
 public:
  virtual ~Relay() = default;

  virtual void post(Wire* wire, const Frame& frame) = 0;
  virtual void post(Wire* wire, Time arrival, Control control) = 0;
};

// A node's only way to another: the sending end of a wire.
class Channel {
 public:
  Channel() = default;
  // Without a relay, it writes to the wire itself.
  Channel(Wire* wire, Relay* relay, Time lookahead) : wire_(wire), relay_(relay), lookahead_(lookahead) {}

  [[gnu::always_inline]] void post(const Frame& frame) const {
    relay_ == nullptr ? wire_->post(frame) : relay_->post(wire_, frame);
  }
  [[gnu::always_inline]] void post(Time arrival, Control control) const {
    relay_ == nullptr ? wire_->post(arrival, control) : relay_->post(wire_, arrival, control);
  }

  // Nothing arrives sooner than this after the clock edge at which it was posted.
  Time lookahead() const { return lookahead_; }
  // Null if it is behind a relay.
  const Wire* own_wire() const { return relay_ == nullptr ? wire_ : nullptr; }

 private:
  Wire* wire_ = nullptr;
  Relay* relay_ = nullptr;
  Time lookahead_ = 0;
};

}  // namespace flitwise
