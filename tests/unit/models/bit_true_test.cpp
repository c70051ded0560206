#include <gtest/gtest.h>

#include <vector>

#include "models/base/check.h"
#include "models/phy/bit_true_port.h"
#include "models/phy/error_process.h"

namespace flitwise {
namespace {

PhyProfile profile_of(Fec fec, int interleave, double ber, double burst, int slot_bytes) {
  return {
      {.fec = fec, .fec_interleave = interleave, .ber = ber, .burst_probability = burst, .bit_true = true},
      slot_bytes,
      0};
}

Frame frame_of(std::uint32_t serial, std::uint16_t slots = 1, bool replayed = false) {
  return {.body = {.slots = slots, .serial = serial}, .sequence = serial, .replayed = replayed};
}

TEST(GroupCodec, LeavesTheSameErrorsWhateverTheData) {
  Random random(1, "data");
  for (const Fec fec : {Fec::kRs544, Fec::kRs272, Fec::kRs128, Fec::kPcie6}) {
    const PhyProfile profile = profile_of(fec, 2, 0, 0, 64);
    GroupCodec codec(profile.fec, *profile.code);
    int bad = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<int> flips(random.below(4UL * profile.fec.corrects * profile.fec.codewords));
      for (int& bit : flips) bit = static_cast<int>(random.below(profile.fec.wire_bits()));
      Bytes sent(profile.fec.data_bytes);
      Bytes residue = sent;
      for (std::uint8_t& byte : sent) byte = static_cast<std::uint8_t>(random());
      Bytes received = sent;
      const GroupCodec::Outcome of_zeros = codec.carry(residue, flips);
      ASSERT_EQ(codec.carry(received, flips).flagged, of_zeros.flagged);
      for (std::size_t i = 0; i < sent.size(); ++i) ASSERT_EQ(received[i] ^ sent[i], residue[i]);
      bad += of_zeros.bad_codewords;
    }
    EXPECT_GT(bad, 50);
  }
}

TEST(GroupCodec, InterleavingStretchesTheLongestCorrectableBurst) {
  for (const int ways : {1, 2, 4}) {
    const PhyProfile profile = profile_of(Fec::kRs544, ways, 0, 0, 64);
    GroupCodec codec(profile.fec, *profile.code);
    std::vector<int> flips;
    for (int bit = 0; bit < 150 * ways; ++bit) flips.push_back(1000 + bit);
    Bytes data(profile.fec.data_bytes, 0xa5);
    EXPECT_FALSE(codec.carry(data, flips).flagged);
    EXPECT_EQ(data, Bytes(data.size(), 0xa5));
    flips.push_back(999);
    EXPECT_TRUE(codec.carry(data, flips).flagged);
  }
}

TEST(BitTruePort, AControlSharesTheFateOfItsSlot) {
  for (const PhyProfile& profile :
       {profile_of(Fec::kNone, 1, 1e-3, 0.5, 48), profile_of(Fec::kRs272, 1, 2e-3, 0, 640),
        profile_of(Fec::kPcie6, 1, 1e-3, 0, 50)}) {
    BitTruePort port(profile, Random(1, "port"));
    int lost = 0;
    for (std::uint32_t slot = 0; slot < 1000; ++slot) {
      const bool survives = port.spares(slot, slot + 1);
      ASSERT_EQ(port.send(slot, frame_of(slot)).corrupted, !survives);
      lost += survives ? 0 : 1;
    }
    EXPECT_NEAR(lost, 500, 400);
  }
}

TEST(BitTruePort, ReplaysReadNoPacketAndReachBackAsFarAsTheLinkCan) {
  const PhyProfile profile = profile_of(Fec::kRs128, 1, 0, 0, 64);
  BitTruePort port(profile, Random(1, "port"));
  port.set_replay_depth(3);
  for (std::uint32_t serial = 0; serial < 5; ++serial) port.send(serial, frame_of(serial));
  Frame replay = frame_of(2, 1, true);
  replay.body.packets = reinterpret_cast<Packet*>(alignof(Packet));  // reading it would crash
  EXPECT_FALSE(port.send(5, replay).corrupted);
  EXPECT_THROW(port.send(6, frame_of(1, 1, true)), CheckFailure);
}

TEST(BitTruePort, KeepsBytesThroughDarknessAndARestartOfTheNumbers) {
  const PhyProfile lit = profile_of(Fec::kRs544, 1, 0, 0, 64);
  PhyProfile dark = lit;
  dark.dark = true;
  BitTruePort port(lit, Random(1, "port"));
  port.set_replay_depth(8);
  for (std::uint32_t serial = 0; serial < 4; ++serial) port.send(1000 + serial, frame_of(serial));
  port.reconfigure(dark);
  EXPECT_TRUE(port.send(2000, frame_of(0, 3)).corrupted);
  port.reconfigure(lit);
  EXPECT_FALSE(port.send(500, frame_of(0, 3, true)).corrupted);
  EXPECT_THROW(port.send(503, frame_of(1, 1, true)), CheckFailure);
}

struct Channel {
  Fec fec;
  int interleave;
  double ber, burst;
  int slot_bytes;
  std::uint32_t slots;  // of a frame
};

class BothModes : public testing::TestWithParam<Channel> {};

// Frames lie far apart, so that their fates are independent, and start at every offset in a group.
TEST_P(BothModes, LoseTheCalculatedShareOfFramesAndCodewords) {
  constexpr int kFrames = 10'000;
  constexpr Cycle kStride = 1001;
  const Channel channel = GetParam();
  const PhyProfile profile =
      profile_of(channel.fec, channel.interleave, channel.ber, channel.burst, channel.slot_bytes);
  struct Tally {
    double frames = 0, codewords = 0, bad = 0;
  } real, drawn;
  BitTruePort port(profile, Random(1, "real"));
  ErrorProcess process(Random(1, "drawn"));
  for (int i = 0; i < kFrames; ++i) {
    const BitTruePort::Fate fate = port.send(i * kStride, frame_of(i, channel.slots));
    real.frames += fate.corrupted ? 1 : 0;
    real.codewords += static_cast<double>(fate.codewords);
    real.bad += static_cast<double>(fate.bad_codewords);
    const PhyProfile::Units units = profile.units_of(i * kStride, (i * kStride) + channel.slots);
    drawn.frames += process.strikes(units, profile) ? 1 : 0;
    if (!profile.has_fec) continue;
    const ErrorProcess::Count count = process.count(units, profile);
    drawn.codewords += static_cast<double>(count.codewords);
    drawn.bad += static_cast<double>(count.bad);
  }
  EXPECT_EQ(real.codewords, drawn.codewords);
  const double frames = kFrames * profile.loss_share(channel.slots);
  const double bad = real.codewords * profile.bad_share;
  EXPECT_GT(frames, 300);
  for (const Tally& tally : {real, drawn}) {
    EXPECT_NEAR(tally.frames, frames, 4 * std::sqrt(frames));
    // At worst, the codewords of a group all fail together.
    EXPECT_NEAR(tally.bad, bad, 4 * std::sqrt(bad * profile.fec.codewords));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Channels, BothModes,
    testing::Values(Channel{Fec::kNone, 1, 1e-4, 0, 64, 4}, Channel{Fec::kNone, 1, 2e-2, 0.75, 2, 1},
                    Channel{Fec::kRs544, 1, 2e-3, 0, 16, 18}, Channel{Fec::kRs544, 2, 4e-3, 0.75, 640, 1},
                    Channel{Fec::kRs272, 4, 3e-3, 0.75, 2, 144}, Channel{Fec::kRs128, 1, 2e-3, 0, 20, 7},
                    Channel{Fec::kRs128, 2, 3e-3, 0.75, 20, 7}, Channel{Fec::kPcie6, 1, 5e-4, 0, 256, 1},
                    Channel{Fec::kPcie6, 1, 1e-3, 0.75, 250, 1}));

}  // namespace
}  // namespace flitwise
