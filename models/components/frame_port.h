#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "models/components/shell.h"

namespace flitwise {

// One port of a link layer whose frames cross a socket. Packets leave the pool with their first transmission,
// so the port keeps the items that a replay may need.
class FramePort {
 public:
  FramePort(Shell& shell, LinkLayer& link, Port port);
  FramePort(const FramePort&) = delete;
  FramePort& operator=(const FramePort&) = delete;

  FrameItem to_item(Time time, const Frame& frame);

  // Puts what a socket receives on the port's wire. The calendar is the link layer's.
  template <class Place>
  void listen(WireSocket<Place>& socket, std::function<void()> before, const EventCalendar& calendar) {
    const auto take = [this, before = std::move(before), &calendar](const auto& item) {
      shell_->attempt([&] {
        before();
        post(item);
        shell_->wake_at(calendar.wake());
      });
      return true;
    };
    socket.on_frame(take);
    socket.on_control(take);
  }

 private:
  void post(const FrameItem& item);
  void post(const ControlItem& item);

  Shell* shell_;
  const LinkPort* port_;
  std::deque<FrameItem> kept_;
  Time last_frame_ = 0;  // times of arrival
  Time last_control_ = 0;
};

}  // namespace flitwise
