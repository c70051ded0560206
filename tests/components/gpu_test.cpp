#include <flitwise/gpu.h>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "tests/components/harness.h"

namespace flitwise {

namespace {

struct GpuPair {
  explicit GpuPair(const Settings& settings) : source("source", settings, 0), target("target", settings, 1) {
    source.cables[0].bind(target.cables[0]);
    socket.bind(source.operations);
    socket.on_receive([this](const OperationItem& operation) {
      done.push_back(operation);
      EXPECT_NEAR(sc_core::sc_time_stamp().to_seconds() * 1e15, operation.completed, 1000);
    });
  }

  GpuModule source;
  GpuModule target;
  OperationSocket socket;
  std::vector<OperationItem> done;
};

TEST(GpuModule, ALoadTakesFourDieCrossingsTwoCablesAndTheMemory) {
  Settings settings;
  settings.gpu.on_die_ns = 20;
  settings.gpu.memory_latency_ns = 100;
  GpuPair pair(settings);
  pair.target.write(16, counting_bytes(8));
  pair.socket.send({.dst = 1, .address = 16});
  sc_core::sc_start();
  EXPECT_EQ(pair.done.at(0).completed, ((4 * 20) + (2 * (1 + 3)) + 100) * kNanosecond);
  EXPECT_EQ(pair.done.at(0).data, counting_bytes(8));
}

TEST(GpuModule, MovesLongUnalignedDataOverEveryFamily) {
  std::deque<std::pair<GpuModule, GpuModule>> pairs;
  std::deque<OperationSocket> sockets;
  unsigned reads = 0;
  for (const std::string family :
       {"nvlink1", "nvlink5", "pcie5", "pcie6", "sue", "ualink", "ethernet_400g"}) {
    const Settings settings = Settings::of_protocol(family);
    auto& [source, target] = pairs.emplace_back(std::piecewise_construct,
                                                std::forward_as_tuple((family + "_0").c_str(), settings, 0),
                                                std::forward_as_tuple((family + "_1").c_str(), settings, 1));
    source.cables[0].bind(target.cables[0]);
    OperationSocket& socket = sockets.emplace_back();
    socket.bind(source.operations);
    socket.on_receive([&](const OperationItem& done) {
      reads += done.kind == OpKind::kGet && done.data == counting_bytes(9000) ? 1 : 0;
    });
    socket.send({.kind = OpKind::kPut, .dst = 1, .address = 3, .bytes = 9000, .data = counting_bytes(9000)});
    socket.send({.kind = OpKind::kGet, .dst = 1, .address = 3, .bytes = 9000});
  }
  sc_core::sc_start();
  EXPECT_EQ(reads, pairs.size());
  for (const auto& [source, target] : pairs) EXPECT_EQ(target.read(3, 9000), counting_bytes(9000));
}

TEST(GpuModule, AtomicsApplyOnceOverANoisyCable) {
  Settings settings;
  settings.phy.ber = 2e-4;
  GpuPair pair(settings);
  for (std::uint64_t id = 0; id < 200; ++id)
    pair.socket.send({.id = id, .kind = OpKind::kAtomicAdd, .dst = 1, .value = 1});
  sc_core::sc_start();
  ASSERT_EQ(pair.done.size(), 200);
  for (const OperationItem& done : pair.done) EXPECT_EQ(done.value, done.id);
  EXPECT_GT(pair.source.stats().link.frames_replayed, 0);
}

TEST(GpuModule, RefusesAnAccessBeyondItsMemory) {
  GpuPair pair({});
  EXPECT_THAT(failure_of([&] { pair.socket.send({.dst = 1, .address = Settings().gpu.memory_bytes - 4}); }),
              testing::HasSubstr("beyond gpu.memory_bytes"));
}

TEST(Component, AnUnboundSocketIsAnError) {
  const GpuModule gpu("lonely", {}, 0);
  EXPECT_THAT(failure_of([] {}), testing::HasSubstr("lonely.cables_0 is not bound"));
}

TEST(Settings, NameTheKeyThatIsOutOfRangeOrDoesNotFit) {
  const auto failure_with = [](void (*change)(Settings&)) {
    Settings settings;
    change(settings);
    return failure_of([&] { settings.validate(); });
  };
  EXPECT_THAT(failure_with([](Settings& each) { each.phy.lanes = 0; }), testing::HasSubstr("phy.lanes"));
  EXPECT_THAT(failure_with([](Settings& each) { each.gpu.clock_ghz = -1; }),
              testing::HasSubstr("gpu.clock_ghz"));
  EXPECT_THAT(failure_with([](Settings& each) { each.link.vc_weights = {}; }),
              testing::HasSubstr("link.vc_weights"));
  EXPECT_THAT(failure_with([](Settings& each) { each.link.buffer_flits = 1; }),
              testing::HasSubstr("longest packet"));
  EXPECT_THAT(failure_with([](Settings& each) { each.switches.allocator = "best"; }),
              testing::HasSubstr("switch.allocator"));
}

}  // namespace

}  // namespace flitwise
