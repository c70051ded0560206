#pragma once

#include <cstdint>

#include "models/link/link_port.h"

namespace flitwise {

// What the probe of a link port shows.
struct LinkEvent {
  // Credits are read late, so times rise only within one level of one channel.
  struct Level {
    // Flits that wait to be sent, hold credits, or are in the receive buffer; and frames kept for replay.
    enum class Of : std::uint8_t { kQueue, kCredits, kBuffer, kReplay };

    Time time;
    Of what;
    Vc vc;
    std::uint32_t value;
  };
  // It has joined a transmit queue.
  struct PacketQueued {
    Cycle cycle;
    Vc vc;
  };
  // The transmitter has done what it can in this cycle. It comes back when the wire falls free or, if the
  // port is blocked, when a control arrives.
  struct PortServed {
    Cycle cycle;
  };

  // Each twin, just before it is given these inputs or their short cut.
  struct Credits {
    Vc vc;
    const CreditSender& twin;
    CreditSender::Inputs in;
  };
  struct Buffer {
    Vc vc;
    const CreditReceiver& twin;
    CreditReceiver::Inputs in;
  };
  struct Receiver {
    const ReplayReceiver& twin;
    ReplayReceiver::Inputs in;
  };
  // In both, the twin has yet to skip the last `lag` ticks of its timer.
  struct Sender {
    const FrameSender& twin;
    FrameSender::Inputs in;
    Cycle lag;
  };
  struct TimerRan {
    Cycle now;
    const FrameSender& twin;
    Cycle lag;
  };

  // The sender starts afresh, and later the receiver.
  struct WentDown {
    Time time;
  };
  struct CameUp {};

  // The first packet of each channel that has one, before each of the three events that follow.
  struct Offer {
    const Packet& packet;
  };
  // A step of a new frame.
  struct Piece {
    const Packet* starting;  // null if none starts
    bool ends;
    bool closes;
    std::uint32_t frame_bytes;
    std::uint32_t sequence;
  };
  struct FrameRepeated {
    std::uint32_t sequence;
  };
  struct SlotUnused {};

  // The packet goes on, and its frame will be accepted.
  struct HeadArrived {
    const Packet& packet;
  };
  // Only an accepted frame's packets may be read, and only if its head was not shown.
  struct FrameArrived {
    const Frame& frame;
    bool accepted;
  };
  struct ControlSent {
    Control control;
  };
  struct ControlRead {
    Control control;
  };
};

// Each shows several events, for a port that is watched.
[[gnu::cold]] void show_queue(const LinkPort& port, Time now, Vc vc);
[[gnu::cold]] void show_sending_levels(const LinkPort& port, Time now, Vc vc);
[[gnu::cold]] void show_offers(const LinkPort& port, Word channels);
// These come before the twins are clocked.
[[gnu::cold]] void show_piece(const LinkPort& port, Time now, const Packet* starting, Framer::Inputs in,
                              Framer::Outputs out);
[[gnu::cold]] void show_push(const LinkPort& port, Time now, FrameBody body);
[[gnu::cold]] void show_control(const LinkPort& port, const Clock& clock, Time arrival, Control control,
                                Cycle timer_origin);
[[gnu::cold]] void show_buffer(const LinkPort& port, Time now, Vc vc, CreditReceiver::Inputs in);
[[gnu::cold]] void show_arrival(const LinkPort& port, const Frame& frame, ReplayReceiver::Inputs in);

}  // namespace flitwise
