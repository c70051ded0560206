#include "models/protocol/frame_bytes.h"

#include <gtest/gtest.h>

namespace flitwise {
namespace {

constexpr std::size_t kFrameHeader = 7;  // with the byte at its end
constexpr std::size_t kPacketHeader = 25;

Frame frame_of(Packet& packet) {
  return {.body = {.packets = &packet, .slots = 0x0504}, .sequence = 0x030201};
}

TEST(FrameBytes, FollowTheLayout) {
  Packet store;
  store.kind = OpKind::kStore;
  store.flags.has_data = true;
  store.src = 0x0102;
  store.dst = 7;
  store.bytes = 10;
  store.tag = 0x0a0b;
  store.address = 0x1122334455;
  store.serial = 9;
  store.operands.value = 0x0807060504030201;
  // clang-format off
  Bytes expected{1,  4, 5,  1, 2, 3,
                 0,  7, 0,  2, 1,  1,  4,  10, 0,  0x0b, 0x0a, 0, 0,  9, 0, 0, 0,  0x55, 0x44, 0x33, 0x22, 0x11, 0, 0, 0,
                 1, 2, 3, 4, 5, 6, 7, 8, 1, 2,
                 0, 0,  0};
  // clang-format on
  EXPECT_EQ(encode_frame(frame_of(store), expected.size()), expected);
  store.flags.poisoned = true;
  expected.back() = 1;
  EXPECT_EQ(encode_frame(frame_of(store), expected.size()), expected);
}

TEST(FrameBytes, OfAControlHoldCreditsOrPauses) {
  const Control ack(0x030201, 4, 0x070605, 1);
  const std::vector<Control> counts{{0, 0, 0, 0}, ack};
  EXPECT_EQ(encode_controls(ack, counts, false, 11), (Bytes{2, 0, 1, 2, 3, 4, 0, 0, 5, 6, 0}));
  EXPECT_EQ(encode_controls(ack, counts, true, 11), (Bytes{2, 2, 1, 2, 3, 4, 0, 0, 0, 0, 0}));
}

TEST(FrameBytes, HoldAPayloadOnlyWhereDataTravel) {
  struct Row {
    OpKind kind;
    bool is_response;
    std::size_t payload;
  };
  for (const Row& row : {Row{OpKind::kLoad, false, 0},
                         {OpKind::kLoad, true, 8},
                         {OpKind::kPut, false, 8},
                         {OpKind::kPut, true, 0},
                         {OpKind::kAtomicCas, false, 16},
                         {OpKind::kAtomicCas, true, 8}}) {
    Packet second;
    second.kind = row.kind;
    second.vc = row.is_response ? 1 : 0;
    second.bytes = 8;
    Packet first = second;
    first.next = &second;
    EXPECT_EQ(encode_frame(frame_of(first), 0).size(), kFrameHeader + (2 * (kPacketHeader + row.payload)));
  }
}

}  // namespace
}  // namespace flitwise
