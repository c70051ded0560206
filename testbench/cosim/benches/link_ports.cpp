#include "testbench/cosim/benches/link_ports.h"

namespace flitwise {

std::uint32_t timeout_for_rtl(Cycle timeout) {
  if (timeout > UINT32_MAX)
    throw InputError("link.replay_timeout_ns is too long for the RTL's timer of 32 bits");
  return static_cast<std::uint32_t>(timeout);
}

void LinkPorts::configure(const LinkParameters& settings) {
  frame_capacity_.put(settings.frame_capacity);
  sequence_mask_.put(bit(settings.sequence_bits) - 1);
  replay_frames_.put(settings.replay_frames);
  replay_timeout_.put(timeout_for_rtl(settings.replay_timeout));
  buffer_flits_.put(settings.buffer_flits);
  shared_flits_.put(settings.shared_flits);
  for (unsigned vc = 0; vc < size(); ++vc) weights_.put(settings.weights.at(vc), vc);
}

void LinkPorts::put_offer(Vc vc, Descriptor descriptor) {
  offer_valid.set_bit(vc);
  offers.put(descriptor.word(), vc);
}

void LinkPorts::put_beat(const LinkBeat& beat) {
  rx_valid.put(1);
  rx_beat.put(beat.beat.words());
  rx_last.put(beat.is_last);
  rx_crc.put(beat.is_last ? beat.crc : noise()());
}

void LinkPorts::put_control(const WireControl& control) {
  rx_control_valid.put(1);
  rx_control.put(control.word);
  rx_control_crc.put(control.crc);
}

void LinkPorts::put_retrain(const Retrain& counts) {
  retrain.put(1);
  retrain_vc.put(counts.vc);
  retrain_sent.put(counts.sent);
  retrain_freed.put(counts.freed);
}

void LinkPorts::scramble_ignored_inputs() {
  const auto scramble = [&](RtlSignal& signal, unsigned row = 0) {
    signal.put(std::array{noise()(), noise()()}, row);
  };
  for (unsigned vc = 0; vc < size(); ++vc) {
    if (!offer_valid.bit_at(vc)) scramble(offers, vc);
  }
  if (retrain.get() == 0) {
    for (RtlSignal* const signal : {&retrain_vc, &retrain_sent, &retrain_freed}) scramble(*signal);
  }
  if (rx_valid.get() == 0) {
    for (RtlSignal* const signal : {&rx_last, &rx_beat, &rx_crc}) scramble(*signal);
  }
  if (rx_control_valid.get() == 0) {
    put_control(WireControl::of(std::bit_cast<Control>(noise()())));
    rx_control_valid.clear();
  }
}

LinkBeat LinkPorts::sent_beat() const {
  return {std::bit_cast<Beat>(std::array{tx_beat.get(0, 0), tx_beat.get(0, kWordBits)}), tx_last.get() != 0,
          static_cast<std::uint32_t>(tx_crc.get())};
}

}  // namespace flitwise
