#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "models/link/link_receiver.h"
#include "models/link/link_transmitter.h"

namespace flitwise {

// The link controllers of all a chip's ports. In each cycle that has work, the PHY delivers its frames to
// `receiver`, the chip runs the client, and then it calls transmit().
class LinkLayer final : public LinkService, private ChannelArbiter::Queues {
 public:
  struct Stats {
    std::uint64_t frames_sent = 0;  // replays included
    std::uint64_t frames_corrupted = 0;
    std::uint64_t frames_replayed = 0;
    std::uint64_t replay_timeouts = 0;
    std::uint64_t pauses = 0;
    std::uint64_t frames_refused = 0;  // for want of headroom
    std::uint64_t packets_poisoned = 0;
    Wide credit_stall = 0;  // summed over ports: the wire was free, and no waiting packet had credits
  };

  // Why a port holds traffic, for the stall report.
  struct Wait {
    enum class Cause : std::uint8_t { kCredits, kAck };

    Port port;
    Cause cause;
    Vc vc;
    std::uint32_t count;  // flits queued, or frames not acknowledged
  };

  // What the two ends of a link tell each other, outside its wires, when it goes down and when it trains.
  struct Status {
    std::uint32_t frames_accepted = 0;
    std::array<LinkFlowControl::BufferState, kMaxVcs> buffers{};
  };

  struct Description {
    std::string_view chip;  // outlives the layer
    std::vector<const LinkProfile*> ports;
    unsigned queue_flits;      // a transmit queue has room while it holds fewer
    PacketFormat packing{};    // of a GPU; a switch packs nothing
    std::string_view place{};  // as in Span
  };

  LinkLayer(const Description& description, EventCalendar& calendar, PhyService& phy,
            const ChipContext& context);
  LinkLayer(const LinkLayer&) = delete;
  LinkLayer& operator=(const LinkLayer&) = delete;

  void submit(Cycle cycle, Port port, Packet* packet) override;
  void release(Cycle cycle, Port port, Vc vc, unsigned flits) override;
  const BitMatrix& room() const override { return transmitter_.room(); }

  void transmit(Cycle cycle) { transmitter_.transmit(cycle); }
  Cycle next_event(Cycle cycle) const { return transmitter_.next_event(cycle); }
  // When a port may start a packet whose tail is here at `tail`, and not run dry.
  Time earliest_start(Port port, const Packet& packet, Time tail) const {
    const LinkProfile& profile = *ports_[port].profile;
    return tail - profile.timing.slot.edge(profile.slots_of_packet(packet.wire_bytes) - 1);
  }
  // Flits that are queued for a port, or hold its credits.
  unsigned load(Cycle cycle, Port port, Vc vc);

  // Frames that a port has sent since the last call, rounded up; 0 if most ports have had none.
  std::uint32_t recent_frames();
  // Brings the ports into the host's cache, and then room for so many frames in their replay buffers.
  void warm() const;
  void warm_replay_buffers(std::uint32_t frames) const;

  // Stalls that still last are counted up to `now`.
  Stats stats(Time now) const;
  std::vector<Wait> waits() const;
  // For a fabric that is quiet: checks that every frame was acknowledged and every credit came back.
  void audit();
  // How long frames, replays and controls have occupied the port's outgoing wire, and when the last one ends.
  Time busy_time(Port port, Time now) const;
  Time busy_until(Port port) const;
  const WireUse& wire_use(Port port) const { return transmitter_.use(port); }
  std::uint64_t frames_sent() const { return transmitter_.frames_sent(); }
  // For observers.
  const LinkPort& port(Port index) const { return ports_[index]; }
  Probe& probe(Port index) { return ports_[index].probe; }

  // Between windows, and for both ends of a link at once.
  Status status(Port index) const;
  void set_profile(Time now, Port index, const LinkProfile& profile);
  // Discards all that the peer has not accepted. A port that is down discards whatever it is given.
  void take_down(Time now, Port index, const Status& of_peer);
  // Sets up sequence numbers and credits afresh.
  void bring_up(Port index, const Status& of_peer);

 private:
  PacketInfo head(Port port, Vc vc) const override { return ports_[port].channels[vc].queue.front()->info(); }
  std::vector<LinkPort> make_ports(const Description& description, const Clock& clock, PhyService& phy,
                                   const ChipContext& context);

  std::vector<LinkChannel> channels_;  // [port][virtual channel]
  std::map<const LinkProfile*, std::unique_ptr<ChannelArbiter>> arbiters_;
  std::vector<LinkPort> ports_;
  std::unique_ptr<Packer> packer_;
  LinkAlarms alarms_;
  LinkContext context_;
  LinkFlowControl flow_;
  LinkTransmitter transmitter_;
  std::uint64_t frames_noted_ = 0;

 public:
  LinkReceiver receiver;
};

}  // namespace flitwise
