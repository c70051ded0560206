#pragma once

#include <deque>

#include "testbench/cosim/coverage.h"
#include "testbench/cosim/link_peer/link_wire.h"
#include "testbench/cosim/rule.h"

namespace flitwise {

// The rules of the link controller's receiving side, checked on its ports. A design may deliver the channels
// in any order, report ACKs and credits late and in batches, and NACK any frame that it refuses.
class ReceiverContract {
 public:
  ReceiverContract(const LinkShape& shape, const LinkParameters& settings, Coverage& coverage);

  // For each cycle. Throws RuleBroken.
  void observe(const LinkCycle& ports);

  // Since the last training.
  std::uint64_t frames_accepted() const { return accepted_; }
  std::uint64_t packets_delivered() const { return packets_delivered_; }
  // As training tells them to the peer.
  std::uint32_t flits_freed(Vc vc) const { return channels_[vc].released & CreditSender::kCountMask; }
  std::uint32_t flits_held(Vc vc) const { return channels_[vc].accepted - channels_[vc].released; }
  bool has_delivered_all() const { return undelivered_ == 0; }
  bool is_overrun() const;
  bool has_flagged_overflow() const { return has_flagged_overflow_; }
  // And its controls have said so.
  bool is_drained() const;

 private:
  // In flits, but for the first.
  struct Channel {
    std::deque<Descriptor> undelivered;
    std::uint64_t accepted = 0;
    std::uint64_t delivered = 0;
    std::uint64_t released = 0;
    std::uint64_t due = 0;  // released so long ago that a control must say so
    std::uint64_t reported = 0;
  };
  // A count as of a cycle.
  struct News {
    Cycle cycle;
    std::uint64_t* due;
    std::uint64_t count;
  };

  void retrain();
  void end_frame(std::uint32_t crc);
  void accept();
  void deliver(const LinkPacket& packet);
  void release(Vc vc, std::uint32_t flits);
  void read_control(const WireControl& wire, Vc asked);
  void read_nacks(std::uint8_t nacks);
  void watch_flags(const LinkCycle& ports);

  // A design may deliver a frame's packets before it answers.
  Cycle patience() const { return kMaxLatency + (2 * longest_frame_); }

  LinkShape shape_;
  LinkParameters settings_;
  std::vector<Channel> channels_;
  std::vector<Beat> frame_;  // so far
  std::deque<News> news_;
  Cycle cycle_ = 0;
  Cycle longest_frame_ = 0;
  Cycle last_delivery_ = 0;  // or cycle with nothing to deliver
  std::uint64_t undelivered_ = 0;
  std::uint64_t packets_delivered_ = 0;
  std::uint64_t accepted_ = 0;
  std::uint64_t ack_due_ = 0;
  std::uint64_t acknowledged_ = 0;

  std::uint8_t nacks_ = 0;
  bool has_nacked_ = false;     // since it last accepted a frame
  std::optional<Cycle> loss_;   // that it has yet to NACK
  std::uint64_t refusals_ = 0;  // that a NACK may still answer
  Cycle last_refusal_ = 0;
  std::deque<Cycle> bad_frames_;  // that it has yet to flag

  bool was_overrun_ = false;
  bool has_flagged_overflow_ = false;
  Cycle overrun_cycles_ = 0;

  CoverPoint& sequence_wraps_;
  CoverPoint& long_sequence_;
  CoverPoint& credits_wrap_;
  CoverPoint& nacks_wrap_;
  CoverPoint& longest_frames_;
  CoverPoint& overflows_;
  CoverPoint& retrains_;
};

}  // namespace flitwise
