#include <flitwise/phy.h>
#include <algorithm>
#include <deque>
#include <memory>

#include "models/components/shell.h"
#include "models/phy/frame_check.h"

namespace flitwise {

namespace {

class PhyShell final : public Shell, private Relay {
 public:
  PhyShell(PhyModule& module, const Settings& settings)
      : Shell(module, settings, settings.gpu.clock_ghz),
        module_(&module),
        profile_(profile_of(settings)),
        calendar_(clock_, 1),
        phy_({&profile_->phy}, calendar_, settings.seed, path_) {
    phy_.transmitter.connect(0, nullptr, this);
    phy_.set_replay_depth(0, profile_->link.replay_frames);
    phy_.inbound(0).wake_for_next_control();
    add_traces(phy_);
    module.frames.terms = module.cable.terms = terms(settings);
    module.frames.on_frame([this](const FrameItem& item) { attempt([&] { send(item); }); });
    module.frames.on_control([this](const ControlItem& item) {
      bool survives = false;
      attempt([&] { survives = phy_.send_control(0, slot_of(item.time), to_control(item)) && is_accepted_; });
      return survives;
    });
    module.cable.on_frame([this](const FrameItem& item) {
      attempt([&] {
        check_arrival(item.time, last_frame_);
        phy_.inbound(0).post({.body = {}, .head = item.time, .end = item.time});
        wake_at(calendar_.wake());
        arriving_.push_back(item);
      });
    });
    module.cable.on_control([this](const ControlItem& item) {
      attempt([&] {
        check_arrival(item.time, last_control_);
        phy_.inbound(0).post(item.time, to_control(item));
        wake_at(calendar_.wake());
      });
      return true;
    });
  }

  const PhyLayer& phy() const { return phy_; }

  // For the PHY's receiver.
  void receive(Cycle /*cycle*/, Port /*port*/, const Frame& /*frame*/, bool /*is_last*/) {
    arriving_.front().head_time.reset();
    module_->frames.send(arriving_.front());
    arriving_.pop_front();
  }
  static void receive_head(Cycle /*cycle*/, Port /*port*/, const Frame& /*frame*/) {}

 private:
  // A link fills the slots of a cycle one tick of the kernel after its edge.
  Cycle slot_of(Time start) const {
    check(start >= 0 && start > kernel_now() - (2 * tick_) && start <= kLastTime,
          "was sent a frame or a control for a time that is past");
    return profile_->phy.timing.slot.ceil(start);
  }

  void send(const FrameItem& item) {
    check(item.slots != 0, "was sent a frame of no slots");
    sending_ = &item;
    const Frame frame = codec_.to_frame(item, profile_->phy.bit_true);
    phy_.send_frame(0, slot_of(item.time), frame);
    codec_.give_back(frame.body.packets);
  }

  void post(Wire* /*wire*/, const Frame& frame) override {
    FrameItem item = *sending_;
    item.time = frame.end;
    item.head_time = frame.head;
    item.rest_follows = frame.rest_follows;
    item.corrupted = item.corrupted || frame.corrupted;
    if (frame.corrupted) spoil_crc(item.bytes);
    module_->cable.send(item);
  }

  void post(Wire* /*wire*/, Time arrival, Control control) override {
    is_accepted_ = module_->cable.send(to_item(arrival, control));
  }

  Time work() override {
    if (calendar_.wake() > kernel_now()) return calendar_.wake();
    const Cycle cycle = cycle_now();
    calendar_.transmit.take(cycle, [](unsigned) {});
    Wire& wire = phy_.inbound(0);
    wire.read_controls(clock_.edge(cycle), [&](Time arrival, Control control) {
      module_->frames.send(to_item(arrival, control));
    });
    wire.wake_for_next_control();
    wire.wake_for_next_nack(cycle);
    phy_.receiver.deliver(cycle, *this);
    calendar_.sleep_until(std::min(phy_.receiver.next_event(cycle), calendar_.transmit.next_after(cycle)));
    return calendar_.wake();
  }

  PhyModule* module_;
  const PortProfile* profile_;
  EventCalendar calendar_;
  PhyLayer phy_;
  const FrameItem* sending_ = nullptr;
  bool is_accepted_ = true;         // the last control, by whatever the cable leads to
  std::deque<FrameItem> arriving_;  // one for each frame on the wire
  Time last_frame_ = 0;             // times of arrival
  Time last_control_ = 0;
};

}  // namespace

PhyModule::PhyModule(const sc_core::sc_module_name& name, const Settings& settings) : Component(name) {
  start(std::make_unique<PhyShell>(*this, settings));
}

PhyStats PhyModule::stats() const { return stats_of(static_cast<PhyShell&>(shell()).phy()); }

}  // namespace flitwise
