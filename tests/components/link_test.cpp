#include <flitwise/link.h>
#include <flitwise/phy.h>
#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

#include "tests/components/harness.h"

namespace flitwise {

namespace {

using testing::HasSubstr;

// The test is the link's client and its PHY.
struct LoneLink {
  explicit LoneLink(const Settings& settings) : link("link", settings) {}

  void submit(unsigned count, Vc vc = 0) const {
    for (unsigned id = 0; id < count; ++id)
      above.socket.send({.vc = vc, .bytes = 256, .data = counting_bytes(256, id), .id = id});
  }
  void answer(ControlItem control) const {
    control.time = static_cast<Time>(sc_core::sc_time_stamp().to_seconds() * 1e15) + kNanosecond;
    below.socket.send(control);
  }

  LinkModule link;
  Sink above{link.packets, false};
  WireSink<FrameSocket> below{link.frames};
};

TEST(LinkModule, NumbersItsFramesAndSendsThemBackToBack) {
  LoneLink end({});
  end.submit(3);
  run_ns(12);
  ASSERT_EQ(end.below.frames.size(), 3);
  for (unsigned n = 0; const FrameItem& frame : end.below.frames) {
    EXPECT_EQ(frame.time, 4 * kNanosecond * n);
    EXPECT_EQ(frame.sequence, n);
    EXPECT_EQ(frame.packets.at(0).data, counting_bytes(256, n++));
  }
}

TEST(LinkModule, StopsAtItsCreditsAndGoesOnWhenTheyReturn) {
  Settings settings;
  settings.link.buffer_flits = 8;
  LoneLink end(settings);
  end.submit(5);
  run_ns(30);
  EXPECT_EQ(end.below.frames.size(), 2);
  EXPECT_DOUBLE_EQ(end.link.stats().credit_stall_ns, 30 - 8);
  end.answer({.expected = 2, .freed = 4});
  run_ns(20);
  EXPECT_EQ(end.below.frames.size(), 3);
}

TEST(LinkModule, GoesBackToTheFrameThatANackNames) {
  LoneLink end({});
  end.submit(3);
  run_ns(12);
  end.answer({.expected = 1, .nacks = 1});
  run_ns(12);
  ASSERT_EQ(end.below.frames.size(), 5);
  EXPECT_TRUE(end.below.frames[3].replayed);
  EXPECT_EQ(end.below.frames[3].bytes, end.below.frames[1].bytes);
  EXPECT_EQ(end.link.stats().frames_replayed, 2);
}

TEST(LinkModule, GivesUpOnAPeerThatNeverAnswers) {
  Settings settings;
  settings.link.max_replays = 3;
  LoneLink end(settings);
  EXPECT_THAT(failure_of([&] { end.submit(1); }), HasSubstr("link: port 0 has given up"));
  EXPECT_EQ(end.link.stats().replay_timeouts, 4);
}

TEST(LinkModule, AcknowledgesAtOnceAndReturnsCreditsOnRelease) {
  LoneLink end({});
  end.below.socket.send(FrameItem{.time = kNanosecond, .packets = {{.bytes = 200}}});
  run_ns(5);
  ASSERT_EQ(end.above.packets.size(), 1);
  EXPECT_EQ(end.below.controls.back().expected, 1);
  EXPECT_EQ(end.below.controls.back().freed, 0);
  end.above.socket.release(end.above.packets[0]);
  EXPECT_EQ(end.below.controls.back().freed, 4);
  EXPECT_THAT(failure_of([&] { end.above.socket.release(end.above.packets[0]); }),
              HasSubstr("more than it has delivered"));
}

TEST(LinkModule, TakesAFrameWithAFlippedBitAsCorrupted) {
  LoneLink end({});
  end.submit(1);
  run_ns(1);
  FrameItem frame = end.below.frames.at(0);
  frame.time = 2 * kNanosecond;
  frame.bytes[40] ^= 4U;
  end.below.socket.send(frame);
  run_ns(3);
  EXPECT_TRUE(end.above.packets.empty());
  EXPECT_EQ(end.below.controls.back().nacks, 1);
  frame.time = 5 * kNanosecond;
  frame.bytes[40] ^= 4U;
  end.below.socket.send(frame);
  run_ns(3);
  EXPECT_EQ(end.above.packets.size(), 1);
}

TEST(LinkModule, SharesTheWireByTheWeightsOfItsChannels) {
  Settings settings;
  settings.routing.virtual_channels = 4;
  settings.link.vc_weights = {3, 1, 1, 1};
  settings.link.replay_frames = 100;
  LoneLink end(settings);
  end.submit(8, 0);
  end.submit(8, 2);
  run_ns(31);
  EXPECT_EQ(
      std::ranges::count(end.below.frames, 2, [](const FrameItem& frame) { return frame.packets[0].vc; }), 2);
}

TEST(LinkModule, RefusesAnAckForWhatItHasNotSent) {
  LoneLink end({});
  EXPECT_THAT(failure_of([&] { end.submit(1), end.answer({.expected = 7}); }),
              HasSubstr("a frame that was not sent"));
}

TEST(LinkModule, TracesItsLevels) {
  const std::string path = testing::TempDir() + "link_levels_" + std::to_string(getpid());
  LoneLink end({});
  sc_core::sc_trace_file* const file = sc_core::sc_create_vcd_trace_file(path.c_str());
  sc_trace(file, end.link, "near");
  end.submit(5);
  run_ns(20);
  sc_core::sc_close_vcd_trace_file(file);
  std::ifstream in(path + ".vcd");
  const std::string text(std::istreambuf_iterator<char>(in), {});
  std::remove((path + ".vcd").c_str());
  EXPECT_THAT(text, HasSubstr("vc0_credits_in_use"));
  EXPECT_THAT(text, HasSubstr("b10100 "));  // 20 flits
}

TEST(LinkModule, RefusesAPeerWithOtherSettings) {
  Settings other;
  other.packet.flit_bytes = 32;
  LinkModule link("link", {});
  PhyModule phy("phy", other);
  const Sink client(link.packets);
  const WireSink cable(phy.cable);
  link.frames.bind(phy.frames);
  EXPECT_THAT(failure_of([] {}), testing::HasSubstr("differ in packet.flit_bytes"));
}

TEST(LinkModule, RefusesAClientThatExpectsToBeAskedForRoom) {
  LinkModule link("link", {});
  Sink client(link.packets);
  const WireSink phy(link.frames);
  client.socket.on_room_query([](Vc) { return PacketSocket::Room{.has_room = false}; });
  EXPECT_THAT(failure_of([] {}), testing::HasSubstr("never asks for room"));
}

}  // namespace

}  // namespace flitwise
