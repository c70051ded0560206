// The link controller against its specification, with no twin: agreement cannot reveal a shared mistake.
#include <gmock/gmock.h>

#include <boost/crc.hpp>

#include "testbench/cosim/benches/link_ports.h"

namespace flitwise {
namespace {

// Four flits of buffer, three frames of replay, and a timeout of ten ticks.
struct BareLink : LinkPorts {
  explicit BareLink(std::uint32_t capacity) : LinkPorts({"link", RtlLibrary().shapes("link").front()}) {
    configure({3, capacity, 4, 3, 10, 4, 0, {1, 1, 1}, false});
  }

  // The beat that leaves when the PHY asks for one.
  std::optional<Beat> pull(std::optional<Descriptor> offer = std::nullopt) {
    idle();
    if (offer) put_offer(0, *offer);
    tx_ready.put(1);
    free_step();
    if (tx_valid.get() == 0) return std::nullopt;
    return sent_beat().beat;
  }

  void hear(Control control) {
    idle();
    put_control(WireControl::of(control));
    free_step();
  }

  // Whether its packet is delivered.
  bool receive(std::uint32_t sequence, bool corrupt = false) {
    WireFrame frame({Beat{.descriptor = 1, .ends = 1, .sequence = sequence}});
    if (corrupt) frame.corrupt(noise());
    idle();
    put_beat(frame.at(0));
    free_step();
    idle();
    tx_control_ready.put(1);
    free_step();
    return deliver_valid.get() != 0;
  }

  Control report() const { return std::bit_cast<Control>(tx_control.get()); }
};

TEST(LinkRtl, EndsAFrameWithTheCrc32OfItsBytes) {
  BareLink link(0);
  const Beat beat = link.pull(Descriptor{1, 64, 0xabcdef}).value();
  boost::crc_32_type crc;
  crc.process_bytes(&beat, 14);
  EXPECT_EQ(link.tx_last.get(), 1);
  EXPECT_EQ(link.tx_crc.get(), crc.checksum());
}

TEST(LinkRtl, SpansAPacketOverFramesOfFixedSize) {
  BareLink link(100);
  EXPECT_EQ(link.pull(Descriptor{1, 250, 7}), (Beat{.frame_bytes = 100, .sequence = 0}));
  EXPECT_EQ(link.pull(), (Beat{.frame_bytes = 100, .sequence = 1}));
  EXPECT_EQ(link.pull(), (Beat{.descriptor = 0x7'00fa'0001, .ends = 1, .frame_bytes = 50, .sequence = 2}));
  EXPECT_EQ(link.tx_last.get(), 0);
}

TEST(LinkRtl, SendsNoMoreThanItsCreditsAndNoMoreThanItCanReplay) {
  BareLink link(0);
  EXPECT_TRUE(link.pull(Descriptor{3}));
  EXPECT_FALSE(link.pull(Descriptor{2}));
  link.hear({0, 0, 3, 0});
  EXPECT_TRUE(link.pull(Descriptor{2}));
  EXPECT_TRUE(link.pull(Descriptor{1}));
  EXPECT_FALSE(link.pull(Descriptor{1}));
  link.hear({1, 0, 3, 0});
  EXPECT_TRUE(link.pull(Descriptor{1}));
}

TEST(LinkRtl, ReplaysFromTheNackedFrameAndAgainAfterTheTimeout) {
  BareLink link(0);
  std::vector<Beat> sent;
  for (const std::uint32_t tag : {10, 11, 12}) sent.push_back(link.pull(Descriptor{1, 8, tag}).value());
  link.hear({1, 1, 0, 0});
  EXPECT_EQ(link.pull(), sent[1]);
  EXPECT_EQ(link.pull(), sent[2]);
  for (int tick = 0; tick < 10; ++tick) {
    EXPECT_FALSE(link.pull());
    link.idle();
    link.timer_tick.put(1);
    link.free_step();
  }
  EXPECT_FALSE(link.pull());
  EXPECT_EQ(link.timeout.get(), 1);
  EXPECT_EQ(link.pull(), sent[1]);
}

TEST(LinkRtl, DeliversEachFrameOnceAndNacksALossOnce) {
  BareLink link(0);
  EXPECT_TRUE(link.receive(0));
  EXPECT_FALSE(link.receive(1, true));
  EXPECT_FALSE(link.receive(2));
  EXPECT_FALSE(link.receive(0));
  EXPECT_TRUE(link.receive(1));
  EXPECT_EQ(link.report().expected(), 2);
  EXPECT_EQ(link.report().nacks(), 1);
}

TEST(LinkRtl, ReportsAPeerThatSendsWithoutCredits) {
  BareLink link(0);
  for (std::uint32_t sequence = 0; sequence < 5; ++sequence) link.receive(sequence);
  EXPECT_EQ(link.overflow.get(), 0);
  link.free_step();
  EXPECT_EQ(link.overflow.get(), 1);
}

}  // namespace
}  // namespace flitwise
