#pragma once

#include <cstddef>
#include <vector>

#include "models/kernel/channel.h"

namespace flitwise {

// What the chips of one thread have sent in this window to those of another. The readers' thread puts it on
// the wires once the window has ended.
class alignas(kCacheLine) Mailbox final : public Relay {
 public:
  void post(Wire* wire, const Frame& frame) override { frames_.push_back({wire, frame}); }
  void post(Wire* wire, Time arrival, Control control) override {
    controls_.push_back({wire, arrival, control});
  }

  std::size_t size() const { return frames_.size() + controls_.size(); }
  void deliver() {
    for (const auto& [wire, frame] : frames_) wire->post(frame);
    for (const auto& [wire, arrival, control] : controls_) wire->post(arrival, control);
    frames_.clear();
    controls_.clear();
  }

 private:
  struct PostedFrame {
    Wire* wire;
    Frame frame;
  };
  struct PostedControl {
    Wire* wire;
    Time arrival;
    Control control;
  };

  std::vector<PostedFrame> frames_;
  std::vector<PostedControl> controls_;
};

}  // namespace flitwise
