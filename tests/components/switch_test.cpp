#include <flitwise/link.h>
#include <flitwise/phy.h>
#include <flitwise/switch.h>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "tests/components/harness.h"

namespace flitwise {

namespace {

using testing::HasSubstr;

struct Station {
  Station(const Settings& settings, CableSocket& cable)
      : link(sc_core::sc_gen_unique_name("link"), settings),
        phy(sc_core::sc_gen_unique_name("phy"), settings) {
    link.frames.bind(phy.frames);
    phy.cable.bind(cable);
  }

  LinkModule link;
  PhyModule phy;
  Sink sink{link.packets};
};

struct Star {
  explicit Star(const Settings& settings, const RouteList& routes = {}) : hub("hub", settings, 3, routes) {
    for (CableSocket& cable : hub.cables) stations.emplace_back(settings, cable);
  }

  // Ten packets from each of two stations to the third.
  void incast() {
    for (unsigned id = 0; id < 20; ++id)
      stations[id % 2].sink.socket.send({.src = static_cast<GpuId>(id % 2),
                                         .dst = 2,
                                         .address = 256 * id,
                                         .bytes = 256,
                                         .data = counting_bytes(256, id),
                                         .id = id});
  }

  SwitchModule hub;
  std::deque<Station> stations;
};

class EachCore : public testing::TestWithParam<Architecture> {};

TEST_P(EachCore, DeliversAnIncastWholeAndAtLineRate) {
  Settings settings;
  settings.switches.architecture = GetParam();
  Star star(settings);
  star.incast();
  sc_core::sc_start();
  const std::vector<PacketItem>& packets = star.stations[2].sink.packets;
  ASSERT_EQ(packets.size(), 20);
  for (const PacketItem& packet : packets) EXPECT_EQ(packet.data, counting_bytes(256, packet.id));
  EXPECT_EQ(packets.back().time - packets.front().time, 19 * (4 * kNanosecond));
  EXPECT_EQ(star.hub.stats().flit_hops, 20 * 4);
}

INSTANTIATE_TEST_SUITE_P(SwitchModule, EachCore,
                         testing::Values(Architecture::kInputFifo, Architecture::kVoq, Architecture::kTiled,
                                         Architecture::kSharedBuffer));

TEST(SwitchModule, AddsItsPipelineToTwoCables) {
  Settings settings;
  settings.switches.pipeline_ns = 100;
  Star star(settings);
  star.stations[0].sink.socket.send({.dst = 1, .bytes = 64});
  sc_core::sc_start();
  EXPECT_EQ(star.stations[1].sink.packets.at(0).time, ((2 * (1 + 3)) + 100) * kNanosecond);
}

// Policies with the faults that a first attempt has.
template <int Fault>
struct FaultyAllocator final : Allocator {
  explicit FaultyAllocator(const Context& context) : queues(context.queues) {}

  void allocate(const Requests& /*requests*/, std::vector<Grant>& grants) override {
    if (Fault == 0) grants = {{0, 2}, {1, 2}};
    if (Fault == 1) grants = {{0, 1}};
    if (Fault == 2) queues->head(2, 2);
    if (Fault == 3) throw std::logic_error("oops");
  }

  const Queues* queues;
};

struct WrongPort final : RoutingPolicy {
  explicit WrongPort(const Context& /*context*/) {}
  Port choose(const Query& /*query*/) override { return 0; }
};

struct InTurn final : RoutingPolicy {
  explicit InTurn(const Context& /*context*/) {}
  Port choose(const Query& query) override { return query.ports[query.address / 512 % 2]; }
};

struct WrongChannel final : ChannelArbiter {
  explicit WrongChannel(const Context& /*context*/) {}
  Vc choose(Port /*port*/, std::uint32_t /*offered*/) override { return 1; }
};

using IllegalAnswer = std::pair<std::string, std::string>;  // a setting, and part of the message

class Guards : public testing::TestWithParam<IllegalAnswer> {};

TEST_P(Guards, EndTheRunAndNameThePolicy) {
  Policies policies;
  policies.add_allocator<FaultyAllocator<0>>("twice");
  policies.add_allocator<FaultyAllocator<1>>("unasked");
  policies.add_allocator<FaultyAllocator<2>>("nosy");
  policies.add_allocator<FaultyAllocator<3>>("throws");
  policies.add_allocator<FaultyAllocator<4>>("idle");
  policies.add_routing<WrongPort>("astray");
  policies.add_routing<InTurn>("fickle", RoutingPolicy::Keeps::kFlows);
  policies.add_arbiter<WrongChannel>("empty");
  const bool routes = GetParam().first.starts_with("routing");
  Star star(Settings::of("crossbar", {GetParam().first}, 1, policies),
            routes ? RouteList{{0}, {1}, {1, 2}} : RouteList{});
  EXPECT_THAT(failure_of([&] { star.incast(); }), HasSubstr(GetParam().second));
}

INSTANTIATE_TEST_SUITE_P(
    Policies, Guards,
    testing::Values(
        IllegalAnswer{"switch.allocator=twice", "hub: the allocator 'twice' gave two grants for output 2"},
        IllegalAnswer{"switch.allocator=unasked",
                      "'unasked' granted output 1 to input 0, which is no request"},
        IllegalAnswer{"switch.allocator=nosy", "'nosy' asked for the packet of input 2"},
        IllegalAnswer{"switch.allocator=throws", "'throws' threw an exception: oops"},
        IllegalAnswer{"switch.allocator=idle", "'idle' has granted nothing"},
        IllegalAnswer{
            "routing.spread=astray",
            "the routing policy 'astray' chose port 0 for gpu2, but the ports that lead there are 1, 2"},
        IllegalAnswer{"routing.spread=fickle", "'fickle' promises to keep flows on one port"},
        IllegalAnswer{"link.arbiter=empty", "the channel arbiter 'empty' chose channel 1"}),
    [](const auto& each) { return each.param.first.substr(each.param.first.find('=') + 1); });

}  // namespace

}  // namespace flitwise
