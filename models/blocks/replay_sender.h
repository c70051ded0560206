#pragma once

#include <algorithm>
#include <cstdint>

#include "models/base/ring.h"
#include "models/base/time.h"

namespace flitwise {

// The sending half of go-back-N. It keeps each frame until it is acknowledged, and goes back to the oldest
// when the receiver's NACK count changes or when its owner acts on a timeout.
// The depth must be below half the sequence space.
template <class Body>
class ReplaySender {
 public:
  struct Inputs {
    bool push = false;  // a new frame leaves; only if can_push
    Body body{};
    bool resend = false;  // the next old frame leaves; only if replaying
    bool ack = false;
    std::uint32_t expected = 0;
    std::uint8_t nacks = 0;
    bool timer_tick = false;
    bool go_back = false;  // only if timed_out
  };
  struct Outputs {
    bool can_push = false;
    bool replaying = false;
    std::uint32_t sequence = 0;  // of the next frame to leave
    Body body{};                 // of that frame, if replaying
    std::uint32_t kept = 0;
    Body oldest{};  // if any is kept
    bool timed_out = false;
  };

  ReplaySender(unsigned sequence_bits, std::uint32_t depth, Cycle timeout)
      : mask_((1U << sequence_bits) - 1), depth_(depth), timeout_(timeout) {}

  Outputs eval() const {
    return {.can_push = can_push(),
            .replaying = replaying(),
            .sequence = sequence(),
            .body = replaying() ? frames_[cursor_] : Body{},
            .kept = unacknowledged(),
            .oldest = frames_.empty() ? Body{} : frames_.front(),
            .timed_out = timed_out()};
  }
  void tick(const Inputs& in) {
    if (in.timer_tick) skip(1);
    if (in.push) push(in.body);
    if (in.resend) resend();
    if (in.ack) acknowledge(in.expected, in.nacks);
    if (in.go_back) go_back();
  }
  // Timer ticks until it times out.
  Cycle next_event() const { return frames_.empty() ? kNever : ticks_left_; }
  void skip(Cycle ticks) { ticks_left_ -= ticks; }

  // While a frame is kept.
  Cycle ticks_left() const { return ticks_left_; }
  Cycle timeout() const { return timeout_; }
  std::uint32_t unacknowledged() const { return frames_.size(); }
  // What that would be after this ACK.
  std::uint32_t unacknowledged_after(std::uint32_t expected) const {
    return frames_.size() - ((expected - oldest_) & mask_);
  }
  // How often it has gone back since a frame was last acknowledged.
  std::uint32_t retries() const { return retries_; }
  bool replaying() const { return cursor_ != frames_.size(); }
  bool can_push() const { return !replaying() && frames_.size() < depth_; }
  std::uint32_t room() const { return depth_ - frames_.size(); }
  bool timed_out() const { return next_event() <= 0; }
  std::uint32_t sequence() const { return (oldest_ + cursor_) & mask_; }

  const Body& kept(std::uint32_t age) const { return frames_[age]; }
  void preload_room(std::uint32_t count) const { frames_.preload_room(count); }

  void push(const Body& body) {
    if (frames_.empty()) ticks_left_ = timeout_;
    frames_.push(body);
    ++cursor_;
  }
  const Body& resend() { return frames_[cursor_++]; }
  // Returns whether the timer starts afresh.
  bool acknowledge(std::uint32_t expected, std::uint8_t nacks) {
    const std::uint32_t done = (expected - oldest_) & mask_;
    if (done != 0) {
      frames_.drop(done);
      oldest_ = expected;
      retries_ = 0;
      cursor_ -= std::min(cursor_, done);
      ticks_left_ = timeout_;
    }
    if (nacks == nacks_) [[likely]] {
      return done != 0;
    }
    nacks_ = nacks;
    retries_ += frames_.empty() ? 0 : 1;
    cursor_ = 0;
    ticks_left_ = timeout_;
    return true;
  }
  // As after reset.
  void restart() {
    frames_.drop(frames_.size());
    oldest_ = cursor_ = retries_ = nacks_ = 0;
  }
  void forget_retries() { retries_ = 0; }
  void go_back() {
    ++retries_;
    cursor_ = 0;
    ticks_left_ = timeout_;
  }

 private:
  Ring<Body> frames_;
  std::uint32_t oldest_ = 0;  // sequence number of frames_[0]
  std::uint32_t cursor_ = 0;  // the next of frames_ to leave
  std::uint32_t mask_;
  std::uint32_t depth_;
  std::uint32_t retries_ = 0;
  std::uint8_t nacks_ = 0;
  Cycle timeout_;
  Cycle ticks_left_ = 0;
};

}  // namespace flitwise
