// What the two kinds of episode of the port's bench share: its pins, a random link, and the traffic over it.
#pragma once

#include <deque>
#include <functional>

#include "models/chip/port_profile.h"
#include "models/protocol/frame_bytes.h"
#include "models/protocol/packet_pool.h"
#include "testbench/cosim/bench.h"
#include "testbench/cosim/benches/beat_cable.h"

namespace flitwise {

// The settings of one episode. A cycle is 1 ns.
struct PortScene {
  enum class Kind : std::uint8_t {
    kClean,    // never replays
    kRough,    // may be short of headroom and of patience
    kCramped,  // pauses with the least headroom, and soon gives up
    kRoomy,    // uses all that the shape has, under credits
  };

  PortScene(Bench& its_bench, Kind kind, unsigned fewest_lanes = kPortLanes);

  Bench* bench;
  unsigned vcs;
  unsigned longest_flits;
  unsigned queue_flits;
  bool cuts_through;
  Cycle cable;
  Cycle slack;       // for the design's own timing
  Cycle round_trip;  // at its longest
  bool may_slip =
      false;  // the decoder may pass a wrong codeword, so the head of a poisoned packet may be wrong
  SpanTable spans;
  PacketPool packets;
  PortProfile profile;
};

class PortPins final : public Lockstep {
 public:
  explicit PortPins(Setup setup);

  void configure(const PortScene& scene);
  WireBeat sent() const;
  void receive(const WireBeat& beat);

  const unsigned vcs = size(0);
  const unsigned word_flits = size(3);
  RtlSignal& lanes = setting("lanes_i", std::bit_width(kPortLanes));
  RtlSignal& max_replays = setting("max_replays_i", 8);
  RtlSignal& retrain = input("retrain_i");
  RtlSignal& tx_valid = input("tx_valid_i", 1, vcs);
  RtlSignal& tx_last = input("tx_last_i", 1, vcs);
  RtlSignal& tx_data = input("tx_data_i", kFlitBits, vcs);
  RtlSignal& rx_ready = input("rx_ready_i", 1, vcs);
  RtlSignal& up = output("up_o");
  RtlSignal& tx_room = output("tx_room_o", 1, vcs);
  RtlSignal& tx_left = output("tx_left_o", 1, vcs);
  RtlSignal& rx_valid = output("rx_valid_o", 1, vcs);
  RtlSignal& rx_last = output("rx_last_o", 1, vcs);
  RtlSignal& rx_poisoned = output("rx_poisoned_o", 1, vcs);
  RtlSignal& rx_data = output("rx_data_o", kFlitBits* word_flits, vcs);
  RtlSignal& rx_flits = output("rx_flits_o", 16, vcs);
  RtlSignal& rx_error = output("rx_error_o");
  RtlSignal& wire_valid = output("wire_valid_o");
  RtlSignal& wire_first = output("wire_first_o");
  RtlSignal& wire_symbols = output("wire_symbols_o", kBeatBits);

 private:
  std::vector<RtlSignal*> settings_{&max_replays};
  RtlSignal& queue_flits_ = setting("queue_flits_i", 6);
  RtlSignal& cut_through_ = setting("cut_through_i", 1);
  RtlSignal& valid_in_ = input("wire_valid_i");
  RtlSignal& first_in_ = input("wire_first_i");
  RtlSignal& symbols_in_ = input("wire_symbols_i", kBeatBits);
};

// The clients at the two ends of one direction, and the scoreboard between them.
class PortTraffic {
 public:
  // A flood offers all that it can and takes it; filling takes nothing.
  enum class Mode : std::uint8_t { kDraining, kRandom, kFlooding, kFilling };

  PortTraffic(PortScene& scene, PortPins& from, PortPins& to, double poisoned_share);

  // Before and after each step of the two ports. The second throws CheckFailure if they have broken a rule.
  void drive();
  void observe();
  // The link is down: what has not arrived may be lost.
  void excuse_losses();
  bool is_drained() const;
  // After kFilling has come to rest: each buffer is as full as credits allow, and no frame was refused.
  void check_credits() const;
  // That have left and have yet to arrive.
  std::size_t frames_out() const;

  Mode mode = Mode::kDraining;
  std::function<void(Packet*)> on_head;  // takes the packet
  std::function<void(Vc, unsigned flits)> on_taken;

 private:
  struct Sent {
    Bytes bytes;
    bool may_be_lost = false;
    bool has_left = false;
  };
  struct Channel {
    std::deque<Sent> under_way;
    std::deque<unsigned> queued;  // the flits of each packet whose head has not left
    Bytes to_send;
    Bytes received;
    double offers = 0;
    double takes = 0;
    Cycle wrong_room = 0;  // for so many cycles
  };

  void start_packet(Vc vc);
  void check_queue(Vc vc);
  void take_word(Vc vc);
  void check_arrival(Vc vc, bool is_marked);

  PortScene* scene_;
  PortPins* from_;
  PortPins* to_;
  double poisoned_share_;
  bool has_stepped_ = false;
  std::vector<Channel> channels_;
};

}  // namespace flitwise
