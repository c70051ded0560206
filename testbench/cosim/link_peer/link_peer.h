#pragma once

#include "models/protocol/packet_pool.h"
#include "testbench/cosim/link_peer/link_end.h"
#include "testbench/cosim/link_peer/receiver_contract.h"
#include "testbench/cosim/link_peer/sender_contract.h"

namespace flitwise {

// All that lies beyond a link controller's PHY side: its PHY, a wire with errors, and the simulator's link
// layer at the far end. It holds the design to its contract, so the model, which trusts its peer, hears
// nothing that breaks the protocol.
class LinkPeer {
 public:
  // Chances, which may change in any cycle.
  struct Conditions {
    double ticks = 1;       // of timer_tick_i
    double ready = 1;       // of tx_ready_i
    double asks = 0.5;      // for a control
    double feeds = 1;       // of a beat that is waiting
    double forges = 0;      // of a bad control that would do harm, when there is no other
    double vanishes = 0.2;  // that a frame with an error does not come at all
    double repeats = 0.05;  // of the last control again, when there is no other
    double duplicates = 0;  // of a frame that the design has accepted, before the next
    // Of an error in each.
    double frames_in = 0;
    double frames_out = 0;
    double controls_in = 0;
    double controls_out = 0;

    void set_errors(double rate) { frames_in = frames_out = controls_in = controls_out = rate; }
  };

  // The design has the plan's settings, but for those that `adjust` changes.
  LinkPeer(const LinkShape& shape, LinkPlan plan, std::uint64_t seed, Coverage& coverage,
           const std::function<void(LinkParameters&)>& adjust = {});

  // A cycle begins: it has what comes from the PHY, and nothing else yet.
  LinkCycle drive();
  // And ends, with all ports filled in. Throws RuleBroken.
  void observe(const LinkCycle& ports);
  // The wire falls silent, both ends are trained, and it comes back.
  void retrain();
  bool is_training() const { return training_.has_value(); }
  // Every packet has arrived and is freed, and both ends know.
  bool is_drained() const;

  const LinkPlan& plan() const { return plan_; }
  const LinkParameters& settings() const { return settings_; }
  const SenderContract& sender() const { return sender_; }
  const ReceiverContract& receiver() const { return receiver_; }
  // Of the model.
  RandomClient& client() { return model_.client; }

  Conditions conditions;

 private:
  struct ModelFrame {
    WireFrame wire;
    Packet* packets;  // until the design has accepted it
  };
  struct Arrival {
    Time time;
    std::uint64_t serial;
    WireFrame frame;
  };
  struct Training {
    Cycle silence = 0;
    unsigned channels_done = 0;
  };

  Time now() const { return cycle_ * kNanosecond; }
  void queue_frame(const Frame& frame);
  void queue_duplicate();
  std::optional<LinkBeat> next_beat();
  bool spoil(Arrival& arrival);
  std::optional<WireControl> next_control();
  void take_control(Control control);
  WireControl forge_control();
  void train(LinkCycle& ports);
  void restart_model();
  void pass_frame_on(const SenderContract::Sent& sent);
  void free_accepted_packets();

  LinkPlan plan_;
  Random random_;
  PacketPool packets_{8};
  LinkEnd model_{plan_, packets_, random_};
  LinkParameters settings_;
  SenderContract sender_;
  ReceiverContract receiver_;
  Cycle cycle_ = 0;  // of the model, which stands still in a training
  std::optional<Training> training_;

  // Towards the design.
  BeatMaker beat_maker_;
  std::deque<ModelFrame> model_frames_;  // the last that may be replayed
  std::uint64_t frames_made_ = 0;
  std::uint64_t frames_freed_ = 0;
  std::deque<Arrival> frames_;
  std::size_t beats_given_ = 0;
  std::deque<std::pair<Time, Control>> controls_;
  Control last_control_;
  std::uint8_t model_nacks_ = 0;
  unsigned frame_bit_ = 0;  // the next to be flipped alone
  unsigned control_bit_ = 0;
  CoverPoint& frame_bits_;
  CoverPoint& control_bits_;

  // From it: the packets of the last frames that may be replayed.
  std::deque<Packet*> design_frames_;
};

}  // namespace flitwise
