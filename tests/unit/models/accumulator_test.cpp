#include "models/blocks/accumulator.h"

#include <gtest/gtest.h>

#include <initializer_list>

namespace flitwise {
namespace {

std::uint64_t accumulated(DataType type, std::initializer_list<std::uint64_t> terms) {
  Accumulator accumulator(0);
  accumulator.start(type);
  for (std::uint64_t term : terms) accumulator.add(bytes_in(term, bytes_of(type)));
  std::uint64_t sum = 0;
  accumulator.read(bytes_in(sum, bytes_of(type)));
  return sum;
}

// The codes are those of IEEE 754 and of the OCP's 8-bit formats.
TEST(Accumulator, EncodesNumbersAsTheirStandardsDo) {
  EXPECT_EQ(element_of(DataType::kFp16, -3), 0xc200);
  EXPECT_EQ(element_of(DataType::kFp16, 65504), 0x7bff);
  EXPECT_EQ(element_of(DataType::kFp8E4m3, 1), 0x38);
  EXPECT_EQ(element_of(DataType::kFp8E4m3, 448), 0x7e);
  EXPECT_EQ(element_of(DataType::kFp8E5m2, 57344), 0x7b);
  EXPECT_EQ(element_of(DataType::kFp64, 1), 0x3ff0000000000000);
}

TEST(Accumulator, RoundsAShortFloatOnceToNearestEven) {
  EXPECT_EQ(accumulated(DataType::kFp16, {0x6800, 0x3c00}), 0x6800);          // 2048 + 1
  EXPECT_EQ(accumulated(DataType::kFp16, {0x6801, 0x3c00}), 0x6802);          // 2050 + 1
  EXPECT_EQ(accumulated(DataType::kFp16, {0x6800, 0x3c00, 0x3c00}), 0x6801);  // 2048 + 1 + 1
  EXPECT_EQ(accumulated(DataType::kFp16, {0x03ff, 0x0001}), 0x0400);          // out of the subnormals
  EXPECT_EQ(accumulated(DataType::kFp16, {0x7bff, 0x7bff}), 0x7c00);          // to infinity
}

TEST(Accumulator, GivesASingleTermBackBitForBit) {
  for (std::uint64_t bits = 0; bits <= 0xffff; ++bits) {
    for (const DataType type : {DataType::kFp16, DataType::kBf16}) ASSERT_EQ(accumulated(type, {bits}), bits);
    for (const DataType type : {DataType::kFp8E4m3, DataType::kFp8E5m2})
      ASSERT_EQ(accumulated(type, {bits & 0xff}), bits & 0xff);
  }
}

TEST(Accumulator, WrapsAnIntegerAtItsOwnWidth) {
  EXPECT_EQ(accumulated(DataType::kInt8, {0xff, 2}), 1);
  EXPECT_EQ(accumulated(DataType::kInt64, {0xffffffff, 1}), 0x100000000);
}

}  // namespace
}  // namespace flitwise
