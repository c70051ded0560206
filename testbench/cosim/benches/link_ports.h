#pragma once

#include "testbench/cosim/link_peer/link_wire.h"
#include "testbench/cosim/lockstep.h"

namespace flitwise {

// The timer of the RTL has 32 bits. Throws InputError for a longer timeout.
std::uint32_t timeout_for_rtl(Cycle timeout);

// Those of rtl/link_controller.sv.
class LinkPorts : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void configure(const LinkParameters& settings);
  LinkShape link_shape() const { return {size(0), size(1), size(2)}; }
  unsigned frame_beats() const { return link_shape().frame_beats(); }
  void put_offer(Vc vc, Descriptor descriptor);
  void put_beat(const LinkBeat& beat);
  void put_control(const WireControl& control);
  void put_retrain(const Retrain& counts);
  // After all else has been put.
  void scramble_ignored_inputs();
  LinkBeat sent_beat() const;

  RtlSignal& timer_tick = input("timer_tick_i");
  RtlSignal& retrain = input("retrain_i");
  RtlSignal& retrain_vc = input("retrain_vc_i", 4);
  RtlSignal& retrain_sent = input("retrain_sent_i", 24);
  RtlSignal& retrain_freed = input("retrain_freed_i", 24);
  RtlSignal& offer_valid = input("offer_valid_i", size());
  RtlSignal& offers = input("offer_i", 64, size());
  RtlSignal& take = output("take_o", size());
  RtlSignal& deliver_valid = output("deliver_valid_o");
  RtlSignal& deliver_vc = output("deliver_vc_o", 4);
  RtlSignal& deliver = output("deliver_o", 64);
  RtlSignal& release_vc = input("release_vc_i", 4);
  RtlSignal& release_flits = input("release_flits_i", 16);
  RtlSignal& tx_ready = input("tx_ready_i");
  RtlSignal& tx_valid = output("tx_valid_o");
  RtlSignal& tx_last = output("tx_last_o");
  RtlSignal& tx_beat = output("tx_beat_o", 112);
  RtlSignal& tx_crc = output("tx_crc_o", 32);
  RtlSignal& tx_control_ready = input("tx_control_ready_i");
  RtlSignal& tx_control_vc = input("tx_control_vc_i", 4);
  RtlSignal& tx_control = output("tx_control_o", 64);
  RtlSignal& tx_control_crc = output("tx_control_crc_o", 32);
  RtlSignal& rx_valid = input("rx_valid_i");
  RtlSignal& rx_last = input("rx_last_i");
  RtlSignal& rx_beat = input("rx_beat_i", 112);
  RtlSignal& rx_crc = input("rx_crc_i", 32);
  RtlSignal& rx_control_valid = input("rx_control_valid_i");
  RtlSignal& rx_control = input("rx_control_i", 64);
  RtlSignal& rx_control_crc = input("rx_control_crc_i", 32);
  RtlSignal& corrupted = output("corrupted_o");
  RtlSignal& timeout = output("timeout_o");
  RtlSignal& overflow = output("overflow_o");

 private:
  RtlSignal& frame_capacity_ = setting("frame_capacity_i", 16);
  RtlSignal& sequence_mask_ = setting("sequence_mask_i", kSequenceBits);
  RtlSignal& replay_frames_ = setting("replay_frames_i", index_bits(size(1)) + 1);
  RtlSignal& replay_timeout_ = setting("replay_timeout_i", 32);
  RtlSignal& buffer_flits_ = setting("buffer_flits_i", 24);
  RtlSignal& shared_flits_ = setting("shared_flits_i", 24);
  RtlSignal& weights_ = setting("weights_i", 8, size());
};

}  // namespace flitwise
