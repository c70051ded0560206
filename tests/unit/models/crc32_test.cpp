#include "models/blocks/crc32.h"

#include <gtest/gtest.h>

#include <boost/crc.hpp>

#include "models/base/check.h"
#include "models/base/random.h"
#include "models/phy/frame_check.h"

namespace flitwise {
namespace {

TEST(Crc32, AgreesWithBoostAtEveryLength) {
  Random random(1, "bytes");
  Crc32 crc;
  for (std::size_t length = 0; length <= 2048; ++length) {
    Bytes message(length);
    for (std::uint8_t& byte : message) byte = static_cast<std::uint8_t>(random());
    boost::crc_32_type reference;
    reference.process_bytes(message.data(), length);
    ASSERT_EQ(crc.of(message), reference.checksum()) << length;
  }
}

TEST(Crc32, IgnoresIdleCyclesAndInvalidBytes) {
  Crc32 crc;
  crc.tick({.first = true, .count = 3, .word = 0xffff333231});
  crc.tick({.word = 0xff});
  crc.tick({.count = 6, .word = 0xff393837363534});
  EXPECT_EQ(crc.eval().crc, 0xcbf43926);  // the customary check value, of "123456789"
}

TEST(FrameCheck, RefusesEverySingleWrongBit) {
  Bytes sent(60, 0x5a);
  append_crc(sent);
  EXPECT_TRUE(FrameCheck(Probe()).passes(sent, sent));
  for (std::size_t bit = 0; bit < 8 * sent.size(); ++bit) {
    Bytes received = sent;
    received[bit / 8] ^= 1U << (bit % 8);
    EXPECT_FALSE(FrameCheck(Probe()).passes(received, sent)) << bit;
  }
}

TEST(FrameCheck, AnErrorThatPassesTheCrcStopsTheRun) {
  Bytes sent(60, 0x5a);
  append_crc(sent);
  Bytes received = sent;
  constexpr std::uint64_t kGenerator = 0x1db710641;  // the first bit on the wire is the lowest
  for (int i = 0; i < 5; ++i) received[20 + i] ^= static_cast<std::uint8_t>(kGenerator >> (8 * i));
  EXPECT_THROW(FrameCheck(Probe()).passes(received, sent), CheckFailure);
}

}  // namespace
}  // namespace flitwise
