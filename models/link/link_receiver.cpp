#include "models/link/link_receiver.h"

#include <utility>

#include "models/base/check.h"

namespace flitwise {

void LinkReceiver::unpack_bundle(Cycle cycle, Packet* bundle) {
  for (Fifo<Packet> members = packer_->unpack(bundle); !members.empty();)
    client_->receive(cycle, members.pop());
}

[[gnu::always_inline]] inline void LinkReceiver::unpack(Cycle cycle, LinkPort& port, const Frame& frame) {
  check(frame.body.serial == port.frames_accepted++, "a link lost, repeated or reordered a frame");
  for (Packet* next = frame.body.packets; next != nullptr;) {
    Packet* const packet = std::exchange(next, next->next);
    flow_->occupy(cycle, port, packet->vc, packet->flits);
    if (frame.replayed) [[unlikely]] {
      packet->mark(port.profile->replay_span, clock_.edge(cycle));
    }
    packet->input = port.index;
    packet->flags.is_bundle&& packer_ != nullptr ? unpack_bundle(cycle, packet)
                                                 : client_->receive(cycle, packet);
  }
}

void LinkReceiver::receive(Cycle cycle, Port index, const Frame& frame, bool is_last) {
  LinkPort& port = ports_[index];
  ReplayReceiver::Inputs in{.valid = true, .corrupted = frame.corrupted, .sequence = frame.sequence};
  if (port.profile->pauses && port.receiver.eval(in).accept)
    in.corrupted = flow_->refuses(cycle, port, frame);
  if (port.probe.is_watched()) show_arrival(port, frame, in);
  const ReplayReceiver::Outputs out = port.receiver.eval(in);
  port.receiver.tick(in, out);
  if (out.accept) [[likely]] {
    port.ack_is_new = true;
    unpack(cycle, port, frame);
  } else {
    port.ack_is_new = port.ack_is_new || out.nack;
    frames_corrupted_ += frame.corrupted ? 1 : 0;
  }
  if (is_last && port.ack_is_new) flow_->controls.send(cycle, port, 0);
}

void LinkReceiver::restart(LinkPort& port) {
  port.probe.show<LinkEvent::CameUp>();
  port.frames_accepted = 0;
  port.receiver = ReplayReceiver(port.profile->sequence_bits);
}

}  // namespace flitwise
