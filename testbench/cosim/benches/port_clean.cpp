#include "models/link/link_layer.h"
#include "models/phy/bit_true_port.h"
#include "models/phy/phy_layer.h"
#include "models/routing/policies.h"
#include "testbench/cosim/benches/port_episodes.h"
#include "testbench/cosim/benches/wire_image.h"

namespace flitwise {
namespace {

// The simulator's link layer and bit-true PHY, whose cycles count from the RTL's reset.
class ModelPort final : private PhyService, private LinkClient {
 public:
  ModelPort(PortScene& scene, PortPins& rtl, PortTraffic& traffic)
      : scene_(&scene),
        rtl_(&rtl),
        phy_({&scene.profile.phy}, calendar_, 1, "port"),
        link_({"port", {&scene.profile.link}, UINT32_MAX}, calendar_, *this,
              {.policies = &built_in_policies(),
               .spans = &scene.spans,
               .packets = &scene.packets,
               .vcs = scene.vcs}),
        image_(scene.profile.phy, scene.vcs, scene.profile.link.pauses),
        channels_(scene.vcs) {
    phy_.transmitter.connect(0, &phy_.inbound(0), nullptr);
    link_.receiver.connect(*this);
    if (scene.cuts_through) phy_.receiver.deliver_heads();
    phy_.transmitter.probe(0).on<BitTruePort::FrameSent>([this](const auto& frame) {
      const Word vc = kChannelField.of(frame.bytes);
      image_.add_frame(frame.slot, frame.bytes);
      channels_[vc].sent.push_back(frame.bytes);
      left_ |= bit(vc);
    });
    traffic.on_head = [this](Packet* packet) {
      packet->stamp = Clock().edge(cycle_ + kQueueCycles);
      to_submit_.push_back(packet);
    };
    traffic.on_taken = [this](Vc vc, unsigned flits) { link_.release(cycle_, 0, vc, flits); };
  }

  // Runs the model's cycle, and loads the outputs that it expects. It has no training.
  void expect(bool is_trained) {
    for (Vc vc = 0; vc < static_cast<Vc>(scene_->vcs); ++vc) rtl_->tx_left.put((left_ >> vc) & 1U, vc);
    left_ = 0;
    for (; !to_submit_.empty() && to_submit_.front()->stamp == Clock().edge(cycle_); to_submit_.pop_front())
      link_.submit(cycle_, 0, to_submit_.front());
    link_.transmit(cycle_);
    for (Vc vc = 0; vc < static_cast<Vc>(scene_->vcs); ++vc) expect_word(vc);
    expect_beat(is_trained);
    rtl_->rx_error.put(0);
    rtl_->up.put(1);
    if (!is_trained) rtl_->ignore(rtl_->up);
    rtl_->ignore(rtl_->tx_room);
  }
  // After the RTL's step, and before the traffic has observed it.
  void advance() {
    for (Vc vc = 0; Channel & channel : channels_) {
      if (rtl_->rx_valid.get(vc) != 0 && rtl_->rx_ready.get(vc) != 0)
        channel.taken += rtl_->rx_data.bytes(vc).size();
      if (channel.taken != 0 && channel.taken >= channel.sent.front().size()) {
        channel.sent.pop_front();
        channel.arrivals.pop_front();
        channel.taken = 0;
      }
      ++vc;
    }
    phy_.receiver.deliver(++cycle_, link_.receiver);
  }

 private:
  static constexpr Cycle kQueueCycles = 2;  // from a head to its first slot
  static constexpr Cycle kBeatCycles = 7;   // from a slot to the beat of the same number

  struct Channel {
    std::deque<Bytes> sent;      // and not yet taken
    std::deque<Cycle> arrivals;  // of the first of them
    std::size_t taken = 0;       // bytes of the very first
  };

  void expect_word(Vc vc) {
    const Channel& channel = channels_[vc];
    std::size_t offered = 0;
    for (std::size_t i = 0; i < channel.arrivals.size(); ++i) offered += channel.sent[i].size() / kFlitBytes;
    rtl_->rx_flits.put(offered, vc);
    const bool is_valid = offered != 0 && channel.arrivals.front() < cycle_;
    rtl_->rx_valid.put(is_valid, vc);
    if (!is_valid) {
      for (const RtlSignal* signal : {&rtl_->rx_data, &rtl_->rx_last, &rtl_->rx_poisoned})
        rtl_->ignore(*signal, vc);
      return;
    }
    const auto rest = std::span(channel.sent.front()).subspan(channel.taken);
    rtl_->rx_data.put_bytes(rest, vc);
    rtl_->rx_last.put(rest.size() <= rtl_->rx_data.bytes(vc).size(), vc);
    rtl_->rx_poisoned.put(0, vc);
  }

  // The slots known so far are enough for a few beats.
  void expect_beat(bool is_trained) {
    constexpr Cycle kBeatsAtOnce = 4;
    const Cycle beat = cycle_ - kBeatCycles;
    rtl_->wire_valid.put(beat >= 0);
    rtl_->wire_first.put(beat % kCodewordSlots == 0);
    if (beat < 0) rtl_->ignore(rtl_->wire_first);
    if (beat >= 0 && beat % kBeatsAtOnce == 0) beats_ = image_.codeword(beat / kCodewordSlots, cycle_ + 1);
    if (is_trained) {
      rtl_->wire_symbols.put(beats_.at(beat % kCodewordSlots).bits);
    } else {
      rtl_->ignore(rtl_->wire_symbols);
    }
  }

  void send_frame(Port port, Cycle slot, const Frame& frame) override { phy_.send_frame(port, slot, frame); }
  bool send_control(Port port, Cycle slot, Control control) override {
    image_.add_control(slot, control);
    return phy_.send_control(port, slot, control);
  }
  void set_replay_depth(Port port, std::uint32_t frames) override { phy_.set_replay_depth(port, frames); }
  Wire& inbound(Port port) override { return phy_.inbound(port); }

  bool passes_on(const Packet& /*packet*/) const override { return true; }
  void receive(Cycle cycle, Packet* packet) override {
    channels_[packet->vc].arrivals.push_back(cycle);
    scene_->packets.give_back(packet);
  }
  void receive_head(Cycle cycle, Packet* packet, Time /*tail*/) override { receive(cycle, packet); }

  PortScene* scene_;
  PortPins* rtl_;
  EventCalendar calendar_{Clock(), 1};
  PhyLayer phy_;
  LinkLayer link_;
  WireImage image_;
  CodewordBeats beats_;
  std::vector<Channel> channels_;
  std::deque<Packet*> to_submit_;
  Word left_ = 0;  // the channels that have started a frame
  Cycle cycle_ = 0;
};

}  // namespace

void run_clean_episode(Bench& bench, PortPins& rtl) {
  PortScene scene(bench, PortScene::Kind::kClean);
  rtl.configure(scene);
  PortTraffic traffic(scene, rtl, rtl, 0);
  ModelPort model(scene, rtl, traffic);
  // What is sent is seen only after its cycle.
  BeatCable cable(scene.cable - 1, bench.random);
  // The training time, a way for each of the two kinds of training slot, and one for the first credits.
  const Cycle trained = Clock().ceil(scene.profile.link.training) + (3 * scene.round_trip / 2);
  const auto end = static_cast<Cycle>(trained + bench.between(500, 2500));
  for (Cycle cycle = 0; cycle < end && !rtl.is_interrupted(); ++cycle) {
    if (cycle == trained) traffic.mode = PortTraffic::Mode::kRandom;
    traffic.drive();
    model.expect(cycle >= trained);
    rtl.step();
    if (rtl.is_interrupted()) return;
    rtl.receive(cable.carry(rtl.sent()));
    model.advance();
    traffic.observe();
  }
}

}  // namespace flitwise
