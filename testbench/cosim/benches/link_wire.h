// What rtl/link_controller.sv exchanges with its client and its PHY, and its ports.
#pragma once

#include <array>
#include <vector>

#include "models/link/link_events.h"
#include "testbench/cosim/lockstep.h"

namespace flitwise {

inline constexpr unsigned kSequenceBits = 24;

// The timer of the RTL has 32 bits. Throws InputError for a longer timeout.
std::uint32_t timeout_for_rtl(Cycle timeout);

// The settings of one port, as the RTL takes them.
struct LinkParameters {
  static LinkParameters of(const LinkPort& port);

  unsigned vcs;
  std::uint32_t frame_capacity;
  unsigned sequence_bits;
  std::uint32_t replay_frames;
  Cycle replay_timeout;
  std::uint32_t buffer_flits;
  std::uint32_t shared_flits;
  std::array<std::uint8_t, kMaxVcs> weights;
  bool pauses;
};

struct Descriptor {
  std::uint16_t flits = 0;
  std::uint16_t bytes = 0;
  std::uint32_t tag = 0;

  static Descriptor of(const Packet& packet) {
    return {packet.flits, packet.wire_bytes, static_cast<std::uint32_t>(packet.tag ^ mix(packet.address))};
  }
  Word word() const { return std::bit_cast<Word>(*this); }
};

struct Beat {
  Word descriptor = 0;
  Word vc : 4 = 0;
  Word ends : 4 = 0;  // a packet does
  Word frame_bytes : 16 = 0;
  Word sequence : 40 = 0;

  std::array<Word, 2> words() const { return std::bit_cast<std::array<Word, 2>>(*this); }
  bool operator==(const Beat&) const = default;
};

inline Beat last_beat_of(const Packet& packet) {
  return {.descriptor = Descriptor::of(packet).word(), .vc = packet.vc, .ends = 1};
}

// A frame or a control on its way to the RTL, as bytes that end in their CRC.
class Burst {
 public:
  explicit Burst(const std::vector<Beat>& beats);
  explicit Burst(Control control);

  // Flips from one to three bits, which CRC-32 always finds.
  void corrupt(Random& random);
  std::size_t beats() const;
  std::array<Word, 2> words(std::size_t beat) const;
  std::uint32_t crc() const;

 private:
  std::size_t beat_bytes_;
  std::vector<std::uint8_t> bytes_;
};

// Turns the model's frames, each once and in order, into beats: one for each packet that ends in the frame,
// or one without a packet. The model hands a packet over with its first frame or its head, and the RTL with
// its last beat.
class BeatMaker {
 public:
  // The next frame holds this packet, which cannot be read by then.
  void note_head(const Packet& packet);
  std::vector<Beat> beats_of(const Frame& frame);

 private:
  Beat open_;
  unsigned frames_left_ = 0;
  bool has_head_ = false;
};

class LinkPorts : public Lockstep {
 public:
  using Lockstep::Lockstep;

  void configure(const LinkParameters& settings);
  unsigned frame_beats() const { return std::min(512U, size(2) / 8); }
  void put_offer(Vc vc, Descriptor descriptor);
  void put_beat(const Burst& frame, std::size_t beat);
  void put_control(const Burst& control);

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
