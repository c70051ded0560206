#pragma once

#include <cstddef>
#include <vector>

#include "models/kernel/channel.h"

namespace flitwise {

// What the chips of one thread have sent in this window to those of another. The readers' thread puts it on
// the wires once the window has ended.
class alignas(kCacheLine) Mailbox final : public Relay {
 public:
  void post(Wire* wire, Time arrival, const Frame& frame) override {
    frames_.push_back({wire, arrival, frame});
  }
  void post(Wire* wire, Time arrival, Control control) override {
    controls_.push_back({wire, arrival, control});
  }

  std::size_t size() const { return frames_.size() + controls_.size(); }
  void deliver() {
    deliver(frames_);
    deliver(controls_);
  }

 private:
  template <class Content>
  struct Message {
    Wire* wire;
    Time arrival;
    Content content;
  };

  template <class Content>
  static void deliver(std::vector<Message<Content>>& messages) {
    for (const Message<Content>& message : messages) message.wire->post(message.arrival, message.content);
    messages.clear();
  }

  std::vector<Message<Frame>> frames_;
  std::vector<Message<Control>> controls_;
};

}  // namespace flitwise
