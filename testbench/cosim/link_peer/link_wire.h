// What rtl/link_controller.sv exchanges with its client and its PHY.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "models/base/random.h"
#include "models/link/link_events.h"

namespace flitwise {

inline constexpr unsigned kSequenceBits = 24;

struct LinkShape {
  unsigned vcs;
  unsigned frames;
  unsigned beats;

  unsigned frame_beats() const { return std::min(512U, beats / 8); }
};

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

  std::uint32_t sequence_mask() const { return (1U << sequence_bits) - 1; }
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

struct LinkPacket {
  Vc vc = 0;
  Descriptor descriptor;
};

// What training tells the link of one channel of its peer.
struct Retrain {
  Vc vc = 0;
  std::uint32_t sent = 0;
  std::uint32_t freed = 0;
};

struct Beat {
  Word descriptor = 0;
  Word vc : 4 = 0;
  Word ends : 4 = 0;  // a packet does; the upper bits are padding
  Word frame_bytes : 16 = 0;
  Word sequence : 40 = 0;

  std::array<Word, 2> words() const { return std::bit_cast<std::array<Word, 2>>(*this); }
  LinkPacket packet() const { return {static_cast<Vc>(vc), std::bit_cast<Descriptor>(descriptor)}; }
  bool operator==(const Beat&) const = default;
};

inline Beat last_beat_of(const Packet& packet) {
  return {.descriptor = Descriptor::of(packet).word(), .vc = packet.vc, .ends = 1};
}

std::uint32_t crc_of(std::span<const Beat> frame);

// A beat as it passes a port.
struct LinkBeat {
  Beat beat;
  bool is_last = false;
  std::uint32_t crc = 0;  // with the last
};

struct WireFrame {
  static constexpr unsigned kBeatBits = 112;
  static constexpr unsigned kBits = kBeatBits + 32;  // of a beat and the CRC

  explicit WireFrame(std::vector<Beat> its_beats) : beats(std::move(its_beats)), crc(crc_of(beats)) {}

  LinkBeat at(std::size_t beat) const { return {beats[beat], beat + 1 == beats.size(), crc}; }
  void flip(std::size_t beat, unsigned position);
  // Flips from one to three bits, which CRC-32 always finds.
  void corrupt(Random& random);

  std::vector<Beat> beats;
  std::uint32_t crc;
};

struct WireControl {
  static constexpr unsigned kBits = 64 + 32;

  static WireControl of(Control control);

  Control control() const { return std::bit_cast<Control>(word); }
  bool is_sound() const { return crc == of(control()).crc; }
  void flip(unsigned position);

  Word word = 0;
  std::uint32_t crc = 0;
};

// Turns the model's frames, each once and in order, into the beats that the reference would send. The model
// hands a packet over with its first frame or its head, and the RTL with its last beat.
class BeatMaker {
 public:
  explicit BeatMaker(std::uint32_t capacity) : framer_(capacity) {}

  // The next frame holds this packet, which cannot be read by then.
  void note_head(const Packet& packet) { head_ = last_beat_of(packet); }
  std::vector<Beat> beats_of(const Frame& frame);

 private:
  Framer framer_;
  Beat open_;  // the last of the packet in the framer
  std::optional<Beat> head_;
};

// The ports of the link controller in one cycle, just before the rising edge.
struct LinkCycle {
  // From the PHY.
  bool timer_tick = false;
  bool tx_ready = false;
  std::optional<Vc> control_asked;
  std::optional<LinkBeat> rx_beat;
  std::optional<WireControl> rx_control;
  std::optional<Retrain> retrain;
  // From the client.
  Word offered = 0;
  std::array<Descriptor, kMaxVcs> offers{};
  Vc release_vc = 0;
  std::uint32_t release_flits = 0;
  // From the design.
  Word taken = 0;
  std::optional<LinkPacket> delivered;
  std::optional<LinkBeat> tx_beat;
  WireControl tx_control;  // if one is asked for
  bool corrupted = false;
  bool timeout = false;
  bool overflow = false;
};

}  // namespace flitwise
