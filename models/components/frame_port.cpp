#include "models/components/frame_port.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "models/phy/frame_check.h"

namespace flitwise {

FramePort::FramePort(Shell& shell, LinkLayer& link, Port port) : shell_(&shell), port_(&link.port(port)) {
  link.probe(port).on<LinkEvent::FrameArrived>([this](const LinkEvent::FrameArrived& event) {
    if (!event.accepted) shell_->codec().give_back(event.frame.body.packets);
  });
  // Within a fabric a link trusts its peer.
  link.probe(port).on<LinkEvent::ControlRead>([this](const LinkEvent::ControlRead& event) {
    check(event.control.expected() >> port_->profile->sequence_bits == 0 &&
              port_->sender.unacknowledged_after(event.control.expected()) <= port_->sender.unacknowledged(),
          "a control acknowledges a frame that was not sent");
  });
}

FrameItem FramePort::to_item(Time time, const Frame& frame) {
  if (!frame.replayed) {
    if (kept_.size() == port_->profile->replay_frames) kept_.pop_front();
    const std::size_t wire_bytes = std::size_t{frame.body.slots} * port_->profile->timing.slot_bytes;
    FrameItem& item = kept_.emplace_back(
        FrameItem{.slots = frame.body.slots,
                  .sequence = frame.sequence,
                  .serial = frame.body.serial,
                  .further_frames = frame.body.further_frames,
                  .bytes = encode_frame(frame, wire_bytes - std::min<std::size_t>(wire_bytes, kCrcBytes))});
    append_crc(item.bytes);
    for (Packet* next = frame.body.packets; next != nullptr;)
      item.packets.push_back(shell_->codec().to_item(std::exchange(next, next->next), time));
  }
  FrameItem item = kept_.at(frame.body.serial - kept_.front().serial);
  item.time = time;
  item.replayed = frame.replayed;
  item.rest_follows = frame.rest_follows;
  item.corrupted = frame.corrupted;
  if (item.corrupted) spoil_crc(item.bytes);
  return item;
}

void FramePort::post(const FrameItem& item) {
  shell_->check_arrival(std::min(item.time, item.head_time.value_or(item.time)), last_frame_);
  shell_->check_arrival(item.time, last_frame_);
  Frame frame = shell_->codec().to_frame(item, true);
  frame.corrupted = item.corrupted || (!item.bytes.empty() && !has_right_crc(item.bytes));
  port_->inbound->post(frame);
}

void FramePort::post(const ControlItem& item) {
  shell_->check_arrival(item.time, last_control_);
  check(item.vc < port_->vcs, "a control is for a channel beyond routing.virtual_channels");
  port_->inbound->post(item.time, to_control(item));
}

}  // namespace flitwise
