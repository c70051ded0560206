#include "models/phy/bit_true_port.h"

#include "models/base/check.h"

namespace flitwise {

void BitTruePort::reconfigure(const PhyProfile& profile) {
  profile_ = &profile;
  channel_ = ByteChannel(profile, channel_.random());
  probe.show<Reconfigured>();
}

const Bytes& BitTruePort::bytes_of(const Frame& frame, std::size_t wire_bytes) {
  const std::uint32_t age = frame.body.serial - oldest_serial_;
  if (frame.replayed) {
    check(age < kept_.size(), "a link replayed a frame whose bytes were not kept");
    return kept_[age];
  }
  // A link that has been down numbers its frames afresh, and replays none of the earlier ones.
  if (age != kept_.size()) {
    kept_.clear();
    oldest_serial_ = frame.body.serial;
  }
  if (kept_.size() == depth_) {
    kept_.pop_front();
    ++oldest_serial_;
  }
  kept_.push_back(encode_frame(frame, wire_bytes - std::min<std::size_t>(wire_bytes, kCrcBytes)));
  check_.append_crc(kept_.back());
  return kept_.back();
}

BitTruePort::Fate BitTruePort::send(Cycle slot, const Frame& frame) {
  const std::size_t wire_bytes = std::size_t{frame.body.slots} * profile_->slot_data_bytes;
  const Bytes& sent = bytes_of(frame, wire_bytes);
  probe.show<FrameSent>(slot, sent);
  if (profile_->dark) return {.corrupted = true};
  check(sent.size() >= wire_bytes, "a frame was replayed in more bytes than it had");
  received_ = sent;
  // Exactly as many bytes meet errors as the frame takes on the wire. If the encoding is longer than the
  // protocol allows, its front passes untouched.
  const ByteChannel::Outcome outcome = channel_.carry(slot, std::span(received_).last(wire_bytes), probe);
  return {.corrupted = outcome.flagged || !check_.passes(received_, sent),
          .codewords = outcome.codewords,
          .bad_codewords = outcome.bad_codewords};
}

}  // namespace flitwise
