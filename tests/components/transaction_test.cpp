#include <flitwise/transaction.h>
#include <cstdint>

#include "tests/components/harness.h"

namespace flitwise {

namespace {

// The test is the layer's initiator, its target and its two links.
struct LoneLayer {
  explicit LoneLayer(const Settings& settings, const RouteList& routes = {{}, {0}, {1}})
      : layer("layer", settings, 0, 2, routes) {}

  void answer(PacketItem request) const {
    std::swap(request.src, request.dst);
    ++request.vc;
    first.socket.send(request);
  }

  TransactionModule layer;
  Sink initiator{layer.initiator};
  Sink target{layer.target};
  Sink first{layer.links[0]};
  Sink second{layer.links[1]};
};

TEST(TransactionModule, SendsARequestByItsRouteAndReturnsTheResponse) {
  LoneLayer gpu({});
  gpu.initiator.socket.send({.kind = OpKind::kLoad, .dst = 2, .address = 64, .bytes = 16, .id = 5});
  ASSERT_EQ(gpu.second.packets.size(), 1);
  PacketItem request = gpu.second.packets[0];
  request.data = counting_bytes(16);
  gpu.answer(request);
  ASSERT_EQ(gpu.initiator.packets.size(), 1);
  EXPECT_EQ(gpu.initiator.packets[0].id, 5);
  EXPECT_EQ(gpu.initiator.packets[0].data, counting_bytes(16));
  EXPECT_THAT(failure_of([&] { gpu.answer(request); }), testing::HasSubstr("no request that is open"));
}

TEST(TransactionModule, TakesAnyNumberOfLocalAccessesInARow) {
  constexpr unsigned kAccesses = 100'000;
  LoneLayer gpu({});
  unsigned answered = 0;
  gpu.target.socket.on_receive([&](const PacketItem& request) { gpu.target.socket.send(request); });
  gpu.initiator.socket.on_receive([&](const PacketItem&) {
    if (++answered < kAccesses) gpu.initiator.socket.send({.bytes = 8});
  });
  gpu.initiator.socket.send({.bytes = 8});
  sc_core::sc_start();
  EXPECT_EQ(answered, kAccesses);
}

TEST(TransactionModule, HasNoRoomWhileItsTagsAreInUse) {
  Settings settings;
  settings.transaction.tags = 3;
  LoneLayer gpu(settings);
  for (std::uint64_t line = 0; gpu.initiator.socket.can_send(); ++line)
    gpu.initiator.socket.send({.dst = 1, .address = 256 * line, .bytes = 8});
  ASSERT_EQ(gpu.first.packets.size(), 3);
  gpu.answer(gpu.first.packets[1]);
  EXPECT_TRUE(gpu.initiator.socket.can_send());
}

TEST(TransactionModule, HoldsAnOverlappingAccessOnPathsThatKeepNoOrder) {
  Settings settings;
  settings.routing.spread = "packet_spray";
  LoneLayer gpu(settings, {{}, {0}});
  for (const std::uint64_t address : {0, 4, 8})
    gpu.initiator.socket.send({.dst = 1, .address = address, .bytes = 8});
  ASSERT_EQ(gpu.first.packets.size(), 1);
  gpu.answer(gpu.first.packets[0]);
  ASSERT_EQ(gpu.first.packets.size(), 2);
  EXPECT_EQ(gpu.first.packets[1].address, 4);
}

TEST(TransactionModule, ServesNoMoreAtOnceThanItsTargetTakes) {
  Settings settings;
  settings.transaction.target_requests = 1;
  LoneLayer gpu(settings);
  for (const unsigned id : {1, 2})
    gpu.first.socket.send({.kind = OpKind::kLoad, .src = 1, .bytes = 8, .id = id});
  run_ns(5);
  ASSERT_EQ(gpu.target.packets.size(), 1);
  PacketItem served = gpu.target.packets[0];
  served.data = counting_bytes(8);
  gpu.target.socket.send(served);
  run_ns(5);
  ASSERT_EQ(gpu.first.packets.size(), 1);
  EXPECT_TRUE(gpu.first.packets[0].is_response());
  EXPECT_EQ(gpu.first.packets[0].data, counting_bytes(8));
  EXPECT_EQ(gpu.target.packets.size(), 2);
}

TEST(TransactionModule, ReportsADestinationWithoutARoute) {
  LoneLayer gpu({});
  EXPECT_THAT(failure_of([&] { gpu.initiator.socket.send({.dst = 9, .bytes = 8}); }),
              testing::HasSubstr("layer: has no route"));
}

}  // namespace

}  // namespace flitwise
