#include <flitwise/link.h>
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "models/components/frame_port.h"

namespace flitwise {

namespace {

// A cycle has two parts. At its edge the link delivers what has arrived, and the module above answers in any
// number of delta cycles. One tick of the kernel later the link fills the cycle's slots.
class LinkShell final : public Shell, private PhyService, private LinkClient {
 public:
  LinkShell(LinkModule& module, const Settings& settings)
      : Shell(module, settings, settings.gpu.clock_ghz),
        module_(&module),
        profile_(&profile_of(settings)->link),
        calendar_(clock_, 1),
        phy_(calendar_, 1),
        link_({name_, {profile_}, static_cast<unsigned>(settings.transaction.queue_flits), settings.packet},
              calendar_, *this, context_),
        port_(*this, link_, 0),
        held_flits_(context_.vcs) {
    link_.receiver.connect(*this);
    add_traces(link_, 1);
    module.frames.terms = terms(settings);
    module.packets.terms = terms();
    module.packets.ignores_room = true;
    port_.listen(module.frames, [this] { close_past_cycle(); }, calendar_);
    module.packets.on_receive([this](const PacketItem& item) {
      in_present_cycle([&](Cycle cycle) {
        Packet* const packet = codec_.to_packet(item, clock_.edge(cycle));
        packet->flags.travels_alone = packet->flags.is_bundle;
        link_.submit(cycle, 0, packet);
      });
    });
    module.packets.on_release([this](Vc vc, unsigned flits) {
      in_present_cycle([&](Cycle cycle) {
        check(vc < held_flits_.size() && flits <= held_flits_[vc],
              "was asked to release more than it has delivered");
        held_flits_[vc] -= flits;
        link_.release(cycle, 0, vc, flits);
      });
    });
    module.packets.on_room_query([this](Vc vc) {
      PacketSocket::Room room;
      attempt([&] {
        check(vc < context_.vcs, "was asked about a channel beyond routing.virtual_channels");
        close_past_cycle();
        room = {test(link_.room()[vc], 0), link_.load(last_edge(), 0, vc)};
      });
      return room;
    });
  }

  const LinkLayer& link() const { return link_; }

 private:
  // Controls for a later one may be still to come.
  Cycle last_edge() const { return clock_.floor(kernel_now()); }

  template <class Action>
  void in_present_cycle(Action action) {
    attempt([&] {
      close_past_cycle();
      action(cycle_now());
      calendar_.wake_by(cycle_now());
      wake_at(calendar_.wake());
    });
  }

  Word channels_with_room() const {
    Word channels = 0;
    for (unsigned vc = 0; vc < context_.vcs; ++vc) channels |= test(link_.room()[vc], 0) ? bit(vc) : 0;
    return channels;
  }

  void close_past_cycle() {
    if (open_cycle_ >= cycle_now()) return;
    const Cycle cycle = std::exchange(open_cycle_, kNever);
    const Word had_room = channels_with_room();
    link_.transmit(cycle);
    calendar_.sleep_until(std::max(cycle + 1, std::min(phy_.next_event(cycle), link_.next_event(cycle))));
    if (channels_with_room() != had_room) module_->packets.announce_room();
  }

  Time work() override {
    close_past_cycle();
    if (calendar_.wake() > kernel_now()) return calendar_.wake();
    open_cycle_ = cycle_now();
    phy_.deliver(open_cycle_, link_.receiver);
    return kernel_now() + tick_;
  }

  void send_frame(Port /*port*/, Cycle slot, const Frame& frame) override {
    module_->frames.send(port_.to_item(profile_->timing.slot.edge(slot), frame));
  }
  bool send_control(Port /*port*/, Cycle slot, Control control) override {
    return module_->frames.send(to_item(profile_->timing.slot.edge(slot), control));
  }
  Wire& inbound(Port port) override { return phy_.wire(port); }

  void receive(Cycle cycle, Packet* packet) override {
    held_flits_[packet->vc] += packet->flits;
    module_->packets.send(codec_.to_item(packet, clock_.edge(cycle)));
  }

  LinkModule* module_;
  const LinkProfile* profile_;
  EventCalendar calendar_;
  PhyReceiver phy_;
  LinkLayer link_;
  FramePort port_;
  Cycle open_cycle_ = kNever;         // whose slots are still to be filled
  std::vector<unsigned> held_flits_;  // by virtual channel: delivered, and not released
};

}  // namespace

LinkModule::LinkModule(const sc_core::sc_module_name& name, const Settings& settings) : Component(name) {
  start(std::make_unique<LinkShell>(*this, settings));
}

LinkStats LinkModule::stats() const { return stats_of(static_cast<LinkShell&>(shell()).link()); }

}  // namespace flitwise
