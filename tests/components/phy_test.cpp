#include <flitwise/phy.h>
#include <algorithm>
#include <cmath>

#include "tests/components/harness.h"

namespace flitwise {

namespace {

struct PhyPair {
  explicit PhyPair(const Settings& settings) : near("near", settings), far("far", settings) {
    near.cable.bind(far.cable);
  }

  PhyModule near;
  PhyModule far;
  WireSink<FrameSocket> sender{near.frames};
  WireSink<FrameSocket> receiver{far.frames};
};

TEST(PhyModule, AFrameArrivesAfterItsSlotsAndTheFixedDelays) {
  Settings settings;
  settings.link.cable_m = 0.7;
  PhyPair pair(settings);
  pair.sender.socket.send(
      FrameItem{.time = 2 * kNanosecond, .slots = 4, .sequence = 9, .bytes = counting_bytes(256)});
  run_ns(12.9);
  EXPECT_TRUE(pair.receiver.frames.empty());
  run_ns(0.2);  // it is handed up at the next edge
  ASSERT_EQ(pair.receiver.frames.size(), 1);
  const FrameItem& frame = pair.receiver.frames[0];
  EXPECT_EQ(frame.time, ((2 + 4 + 3) * kNanosecond) + (7 * kNanosecond / 2));
  EXPECT_EQ(frame.sequence, 9);
  EXPECT_EQ(frame.bytes, counting_bytes(256));
  EXPECT_FALSE(frame.corrupted);
}

TEST(PhyModule, AControlTakesOneSlotHoweverLateItIsSent) {
  PhyPair pair({});
  EXPECT_TRUE(
      pair.sender.socket.send(ControlItem{.time = 500 * kNanosecond, .expected = 3, .vc = 1, .freed = 40}));
  sc_core::sc_start();
  ASSERT_EQ(pair.receiver.controls.size(), 1);
  EXPECT_EQ(pair.receiver.controls[0].time, 504 * kNanosecond);
  EXPECT_EQ(pair.receiver.controls[0].freed, 40);
  EXPECT_EQ(sc_core::sc_time_stamp(), sc_core::sc_time(504, sc_core::SC_NS));
}

class NoisyPhy : public testing::TestWithParam<bool> {};

TEST_P(NoisyPhy, CorruptsAsManyFramesAsTheErrorRatioSays) {
  constexpr unsigned kFrames = 4000;
  Settings settings;
  settings.phy.ber = 5e-4;
  settings.phy.bit_true = GetParam();
  PhyPair pair(settings);
  for (unsigned n = 0; n < kFrames; ++n)
    pair.sender.socket.send(FrameItem{.time = n * kNanosecond, .sequence = n, .serial = n});
  sc_core::sc_start();
  ASSERT_EQ(pair.receiver.frames.size(), kFrames);
  const double expected = kFrames * (1 - std::pow(1 - settings.phy.ber, 512));
  EXPECT_NEAR(std::ranges::count_if(pair.receiver.frames, &FrameItem::corrupted), expected,
              4 * std::sqrt(expected));
}

INSTANTIATE_TEST_SUITE_P(StatisticalAndBitTrue, NoisyPhy, testing::Bool());

TEST(PhyModule, CountsTheCodewordsThatFramesTouch) {
  Settings settings;
  settings.phy.fec = Fec::kRs544;
  PhyPair pair(settings);
  pair.sender.socket.send(FrameItem{.slots = 25});  // 1,600 B in codewords of 640
  EXPECT_EQ(pair.near.stats().codewords, 3);
}

TEST(PhyModule, RefusesFramesThatOverlap) {
  PhyPair pair({});
  pair.sender.socket.send(FrameItem{.slots = 4});
  EXPECT_THAT(failure_of([&] { pair.sender.socket.send(FrameItem{.time = 3 * kNanosecond}); }),
              testing::HasSubstr("near: a wire exceeded its rate"));
}

}  // namespace

}  // namespace flitwise
