#pragma once

#include <deque>

#include "testbench/cosim/coverage.h"
#include "testbench/cosim/link_peer/link_wire.h"
#include "testbench/cosim/rule.h"

namespace flitwise {

// The rules of the link controller's sending side, checked on its ports. A design may queue what it takes,
// serve the channels in any order, cut packets into any pieces, close a frame early, pause, and finish a
// replay before it begins the next. Frames have serial numbers, which count from the last training and do not
// wrap.
class SenderContract {
 public:
  // A frame whose last beat has just left.
  struct Sent {
    std::uint64_t serial;
    bool is_new;
    const std::vector<Beat>* beats;
  };

  SenderContract(const LinkShape& shape, const LinkParameters& settings, Coverage& coverage);

  // For each cycle. Throws RuleBroken.
  std::optional<Sent> observe(const LinkCycle& ports);

  std::uint64_t frames_sent() const { return sent_; }
  std::uint64_t frames_kept() const { return sent_ - acknowledged_; }
  std::uint64_t packets_sent() const { return packets_sent_; }
  std::uint32_t flits_sent(Vc vc) const { return channels_[vc].sent; }
  bool is_replaying() const { return serial_ < sent_; }
  // It need send no more until an ACK comes.
  bool is_full() const;
  // Nothing has told it to go back, so a control that was believed though it is bad would show.
  bool has_no_cause_to_replay() const { return causes_ == 0 && frames_kept() != 0; }
  bool is_drained() const;

 private:
  struct Taken {
    Descriptor descriptor;
    bool may_be_lost;  // in a training
  };
  struct Channel {
    std::deque<Taken> taken;  // and not yet sent
    std::uint32_t sent = 0;
    std::uint32_t freed = 0;
    std::uint64_t passed_over = 0;

    std::uint32_t in_use() const { return (sent - freed) & CreditSender::kCountMask; }
  };
  struct Kept {
    std::vector<Beat> beats;
    std::uint64_t beats_before;
  };
  // A replay that has to begin.
  struct Debt {
    const char* rule;

    Cycle waited = 0;
  };

  void retrain(const Retrain& counts);
  void read_control(Control control);
  void take(const LinkCycle& ports);
  std::optional<Sent> read_beat(const LinkBeat& wire, const LinkCycle& ports);
  void begin_frame(std::uint32_t sequence);
  void go_back();
  void read_new_beat(const LinkBeat& wire, const LinkCycle& ports);
  void end_packet(const LinkPacket& packet, const LinkCycle& ports);
  void watch_timer(const LinkCycle& ports);
  void watch_recovery(const LinkCycle& ports);
  void watch_progress(const LinkCycle& ports);
  // The most flits that the next packet of a channel may have; nothing if it has none.
  std::optional<std::uint32_t> next_flits(Vc vc, const LinkCycle& ports) const;
  std::uint64_t drawn_from_pool(Vc vc, std::uint32_t more_flits) const;
  const Kept& kept(std::uint64_t serial) const { return kept_[kept_.size() - (sent_ - serial)]; }
  std::uint64_t beats_kept() const;

  // A design may build whole frames before it sends them.
  Cycle patience() const { return kMaxLatency + (2 * (longest_frame_ + queued_)); }

  LinkShape shape_;
  LinkParameters settings_;
  std::vector<Channel> channels_;
  std::deque<Kept> kept_;    // the last that may be replayed
  std::vector<Beat> frame_;  // so far
  Cycle cycle_ = 0;
  Cycle loses_until_ = 0;
  Cycle longest_frame_ = 0;
  Cycle queued_ = 0;
  Cycle idle_cycles_ = 0;     // with work to do
  Cycle starved_cycles_ = 0;  // of credits
  std::uint64_t packets_sent_ = 0;
  std::uint64_t beats_sent_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t serial_ = 0;      // of the frame that is leaving, or else of the one after the last
  std::uint32_t open_bytes_ = 0;  // that have left of a packet
  std::uint8_t nacks_ = 0;

  std::optional<Debt> debt_;
  unsigned causes_ = 0;  // NACKs and timeouts that no replay has answered yet
  Cycle cause_age_ = 0;
  std::optional<Cycle> unexplained_;  // when it went back without one
  std::optional<std::uint64_t> full_replay_end_;

  Cycle ticks_ = 0;
  Cycle quiet_ticks_ = 0;  // since the timer may last have restarted
  // ticks_ when it last had to restart: now, and as of each of the last cycles.
  Cycle restart_ = 0;
  std::array<Cycle, kMaxLatency> restarts_{};
  Cycle timeout_cycles_ = 0;

  CoverPoint& full_replay_;
  CoverPoint& sequence_wraps_;
  CoverPoint& long_sequence_;
  CoverPoint& credits_wrap_;
  CoverPoint& waits_for_credits_;
  CoverPoint& nacks_wrap_;
  CoverPoint& timeouts_;
  CoverPoint& retrains_;
};

}  // namespace flitwise
