#pragma once

#include <sysc/communication/sc_export.h>
#include <sysc/communication/sc_port.h>
#include <sysc/kernel/sc_module.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/base/fifo.h"
#include "models/blocks/credit_receiver.h"
#include "models/blocks/credit_sender.h"
#include "models/blocks/framer.h"
#include "models/blocks/replay_receiver.h"
#include "models/blocks/replay_sender.h"
#include "models/blocks/weighted_arbiter.h"
#include "models/link/channel_counters.h"
#include "models/link/link_profile.h"
#include "models/link/packer.h"
#include "models/ports/chip.h"
#include "models/ports/layers.h"
#include "models/ports/link_probe.h"

namespace flitwise {

// The link controllers of all a chip's ports. In each cycle that has work, the chip calls receive(), then
// runs the client, then calls transmit(), which fills the slots that start before the next edge.
class LinkLayer final : public sc_core::sc_module, private LinkService {
 public:
  struct Stats {
    std::uint64_t frames_sent = 0;  // replays included
    std::uint64_t frames_corrupted = 0;
    std::uint64_t frames_replayed = 0;
    std::uint64_t replay_timeouts = 0;
    std::uint64_t pauses = 0;
    std::uint64_t frames_refused = 0;  // for want of headroom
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

  // A transmit queue has room while it holds fewer than `queue_flits`. A GPU gives the format, for packing.
  LinkLayer(const sc_core::sc_module_name& name, const std::vector<const LinkProfile*>& ports, Agenda& agenda,
            unsigned queue_flits, const ChipContext& context, const PacketFormat& format = {});

  void receive(Cycle cycle) {
    if (agenda_->receive.due(cycle)) has_extras_ ? receive_due<true>(cycle) : receive_due<false>(cycle);
  }
  void transmit(Cycle cycle) {
    if (cycle >= timer_check_) check_timers(cycle);
    if (agenda_->transmit.due(cycle)) has_extras_ ? transmit_due<true>(cycle) : transmit_due<false>(cycle);
  }
  Cycle next_event(Cycle cycle) const {
    return std::min({agenda_->receive.next_after(cycle), agenda_->transmit.next_after(cycle), timer_check_});
  }

  // Flits that are queued for a port, or hold its credits.
  unsigned load(Cycle cycle, Port port, Vc vc);

  // Frames that a port has sent since the last call, rounded up; 0 if most ports have had none.
  std::uint32_t recent_frames();
  // Brings the ports into the host's cache, and then what arrives before `end` with room for so many frames
  // on each.
  void warm() const;
  void warm_traffic(Cycle end, std::uint32_t frames) const;

  // Stalls that still last are counted up to `now`.
  Stats stats(Time now) const;
  std::vector<Wait> waits() const;
  // For a fabric that is quiet: checks that every frame was acknowledged and every credit came back.
  void audit();

  // How long frames, replays included, have occupied the port's outgoing wire, and when the last one ends.
  Time busy_time(Port port, Time now) const;
  Time busy_until(Port port) const;
  // Before the run. Without it there is nothing for counted() to return.
  void start_counters();
  ChannelCounters::Totals counted(Port port, Vc vc, Time now) const;

  // Before the run.
  void attach(Port port, LinkProbe& probe);
  LinkProbe::Settings settings(Port port) const;
  // In place of binding `phy` and `client`, for a bench that never starts the kernel.
  void connect(PhyService& its_phy, LinkClient& its_client);

  // Between windows, and for both ends of a link at once.
  void set_profile(Time now, Port port, const LinkProfile& profile);
  // Discards all that the peer has not accepted. A port that is down discards whatever it is given.
  void take_down(Time now, Port port, const LinkLayer& peer, Port peer_port);
  // Sets up sequence numbers and credits afresh.
  void bring_up(Port port, const LinkLayer& peer, Port peer_port);

  sc_core::sc_export<LinkService> service{"service"};
  sc_core::sc_port<PhyService> phy{"phy"};
  sc_core::sc_port<LinkClient> client{"client"};

 private:
  using VcMask = std::uint16_t;

  struct Channel {
    Fifo<Packet> queue;
    std::uint32_t queued_flits = 0;
    CreditSender credits;
    CreditReceiver buffer;
    bool pausing = false;
  };
  struct Controller {
    const LinkProfile* profile;
    Wire* inbound = nullptr;
    Cycle free_slot = 0;   // the first that no frame occupies
    Cycle free_cycle = 0;  // in which that slot starts
    Time busy = 0;
    ReplayReceiver receiver;
    std::uint32_t frames_accepted = 0;
    std::uint32_t frames_made = 0;
    VcMask waiting = 0;        // channels with a packet queued
    VcMask controls_owed = 0;  // channels whose last control was lost
    bool ack_is_new = false;   // no control has carried it yet
    bool is_up = true;
    bool alarmed = false;
    WeightedArbiter arbiter{};
    ReplaySender<FrameBody> sender;
    Cycle timer_cycle = 0;  // up to which the sender's timer has been advanced
    Cycle stalled_since = kNever;
    Cycle owed_since = 0;
    Framer framer;
    Packet* in_framer = nullptr;
  };

  struct PortState {
    Controller& link;
    Channel* lanes;
    Port port;
  };

  void end_of_elaboration() override;
  PortState state_of(Port port) { return {links_[port], &channel(port, 0), port}; }
  Channel& channel(Port port, unsigned vc) { return channels_[(port * vcs_) + vc]; }
  const Channel& channel(Port port, unsigned vc) const { return channels_[(port * vcs_) + vc]; }
  static Cycle next_slot(const Controller& link, Time now) {
    return std::max(link.free_slot, link.profile->timing.slot.ceil(now));
  }

  static std::uint32_t count_to_report(const Controller& link, const Channel& lane) {
    if (link.profile->pauses) return lane.pausing ? CreditSender::kPause : 0;
    return lane.buffer.eval().freed;
  }
  bool has_credits(Port port, unsigned vc) const { return has_credits(channel(port, vc), port, vc); }
  bool has_credits(const Channel& lane, Port port, unsigned vc) const {
    return lane.credits.can_send(lane.queue.front()->flits) || shared_pool_covers(port, vc);
  }

  // The cycle that the sender's timer counts from, given the arrival that last restarted it, or -1.
  Cycle timer_origin(const Controller& link, Time restart) const {
    return restart < 0 ? link.timer_cycle : clock_.ceil(restart);
  }

  // link_probes.cpp
  [[gnu::cold]] void show_sending_levels(Cycle cycle, Port port, unsigned vc) const;
  [[gnu::cold]] void show_queue(Cycle cycle, Port port, unsigned vc) const;
  [[gnu::cold]] void show_timer(Port port, Cycle now, Time restart) const;
  [[gnu::cold]] void show_control_read(Port port, Time arrival, Control control, Time restart) const;
  [[gnu::cold]] void show_control_sent(Port port, Control control) const;
  [[gnu::cold]] void show_sender(Port port, const LinkProbe::Sender::Inputs& in) const;
  [[gnu::cold]] void show_offers(Port port) const;
  [[gnu::cold]] void show_unused_slot(Port port) const;
  [[gnu::cold]] void show_piece(Port port, Framer::Inputs in, Framer::Outputs out) const;
  [[gnu::cold]] void show_credits(Port port, unsigned vc, const CreditSender::Inputs& in) const;
  [[gnu::cold]] void show_buffer(Cycle cycle, Port port, Vc vc, CreditReceiver::Inputs in) const;
  [[gnu::cold]] void show_arrival(Port port, const Frame& frame, ReplayReceiver::Inputs in) const;
  [[gnu::cold]] void show(Port port, void (LinkProbe::*event)()) const;

  // link_counters.cpp
  ChannelCounters& counters(Port port, unsigned vc) { return counters_[(port * vcs_) + vc]; }
  void note_wait(Port port, Vc vc, WaitCause cause, Time time) override;
  void count_occupancy(Cycle cycle, Port port, Vc vc);
  void count_queued(Cycle cycle, Port port, Vc vc);
  void count_sent(Cycle cycle, Port port, const Packet& packet);
  void count_causes(Cycle cycle, Port port);

  // link_flow_control.cpp
  [[gnu::noinline]] bool shared_pool_covers(Port port, unsigned vc) const;
  [[gnu::noinline]] void check_shared_pool(Port port) const;
  void set_pause(Cycle cycle, Port port, Vc vc, bool pausing);
  bool refuses(Cycle cycle, Port port, const Frame& frame);

  // link_state.cpp
  void check_retries(Cycle cycle, Port port);
  void raise_alarm(Cycle cycle, Port port);
  void discard_unsent(Cycle cycle, Port port, std::uint32_t peer_accepted);

  // The way of each packet is compiled twice, with and without the extras: probes, counters, packing and
  // pauses. link_receive.cpp
  void release(Cycle cycle, Port port, Vc vc, unsigned flits) override;
  template <bool Extras>
  [[gnu::noinline]] void free_flits(Cycle cycle, Port port, Vc vc, unsigned flits);
  template <bool Extras>
  void receive_due(Cycle cycle);
  template <bool Extras>
  void receive_port(Cycle cycle, const PortState& at);
  template <bool Extras>
  void unpack(Cycle cycle, const PortState& at, const Frame& frame);
  template <bool Extras>
  bool send_control(const PortState& at, Vc vc, Cycle slot);
  template <bool Extras>
  void send_control_now(Cycle cycle, const PortState& at, Vc vc);
  [[gnu::noinline]] void owe_controls(Cycle cycle, Port port, Vc vc, bool survives);
  [[gnu::noinline]] void repeat_controls(Cycle cycle, Port port, Cycle slot);
  void announce_pause(Cycle cycle, Port port, Vc vc);

  // link_transmit.cpp
  void submit(Cycle cycle, Port port, Packet* packet) override;
  const BitMatrix& room() const override { return room_; }
  template <bool Extras>
  [[gnu::noinline]] void enqueue(Cycle cycle, Port port, Packet* packet);
  template <bool Extras>
  void transmit_due(Cycle cycle);
  template <bool Extras>
  void transmit_port(Cycle cycle, const PortState& at);
  template <bool Extras>
  void read_controls(Cycle cycle, const PortState& at);
  template <bool Extras>
  bool send_new_frame(Cycle cycle, const PortState& at, Cycle slot);
  template <bool Extras>
  bool fill_frame(Cycle cycle, const PortState& at, Cycle slot, FrameBody& body);
  template <bool Extras>
  Packet* take_packet(const PortState& at);
  void read_controls(Cycle cycle, Port port);
  void check_timers(Cycle cycle);
  void send(const PortState& at, Cycle slot, const Frame& frame);
  [[gnu::noinline]] void send_old_frame(Cycle cycle, Port port, Cycle slot);
  [[gnu::noinline]] void wait_to_send(Cycle cycle, Port port);

  Agenda* agenda_;
  Clock clock_;
  Cycle timer_check_ = kNever;  // no replay timer expires earlier
  PhyService* phy_ = nullptr;
  LinkClient* client_ = nullptr;
  std::vector<Controller> links_;
  std::vector<Channel> channels_;
  BitMatrix room_;
  Mask timed_;  // ports whose replay timer may be running
  unsigned queue_flits_;
  unsigned vcs_;
  bool has_extras_ = false;
  bool counting_ = false;
  bool probed_ = false;
  std::unique_ptr<Packer> packer_;
  Stats stats_;
  std::uint64_t frames_noted_ = 0;
  LossReporter losses_;
  std::vector<LinkAlarm>* alarms_;
  ChipId chip_;
  std::vector<std::vector<LinkProbe*>> probes_;  // by port
  std::vector<ChannelCounters> counters_;
  std::vector<Cycle> replay_ends_;  // by port, while counting: of the last frame that was repeated
};

}  // namespace flitwise
