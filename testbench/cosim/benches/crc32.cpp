#include "models/blocks/crc32.h"

#include "models/phy/bit_true_port.h"
#include "testbench/cosim/benches/blocks.h"
#include "testbench/cosim/benches/step_follower.h"

namespace flitwise {
namespace {

class Crc32Follower final : public StepFollower<Crc32> {
 public:
  using StepFollower::StepFollower;

  void compare(const Crc32::Inputs& in, const Crc32::Outputs& out) override {
    first_.put(in.first);
    count_.put(in.count);
    data_.put(in.word);
    crc_.put(out.crc);
    step(in.count != 0 ? 1 : 0);
  }

 private:
  RtlSignal& first_ = input("first_i");
  RtlSignal& count_ = input("count_i", std::bit_width(size_up_to(Crc32::kWordBytes)));
  RtlSignal& data_ = input("data_i", 8 * size());
  RtlSignal& crc_ = output("crc_o", 32);
};

// Words of every length, with noise in their invalid bytes. Some carry the CRC so far, and at the model's own
// width some messages go through its short cut.
void exercise_crc32(Bench& bench) {
  auto& rtl = bench.make<Crc32Follower>();
  const unsigned bytes = bench.size();
  CoverPoint& lengths = bench.coverage.point("words_of_each_length", bytes + 1);
  while (bench.next_episode()) {
    Crc32 twin;
    const double busy = bench.rate();
    const double full = bench.rate();
    const double starts = bench.rate() / 4;
    while (bench.in_episode()) {
      Crc32::Inputs in{.first = bench.random.chance(starts), .word = bench.number(8 * bytes)};
      if (bench.random.chance(busy)) in.count = bench.random.chance(full) ? bytes : bench.between(1, bytes);
      if (bytes >= kCrcBytes && bench.random.chance(0.03))
        in = {.count = kCrcBytes, .word = (in.word << 32) | twin.eval().crc};
      lengths.hit(in.count);
      rtl.compare(in, twin.eval());
      twin.tick(in);
      rtl.maybe_rest(bench, twin.eval());
      if (bytes != Crc32::kWordBytes || !bench.random.chance(0.01)) continue;
      Bytes message(bench.between(0, 100));
      for (std::uint8_t& byte : message) byte = static_cast<std::uint8_t>(bench.random());
      twin.of(message, rtl.steps());
    }
  }
}

void place_crc32(Placement& at) {
  for (const Port port : at.ports_with([&](Port each) { return at.phy_config(each).bit_true; })) {
    const auto need = Placement::Need::exactly({Crc32::kWordBytes});
    if (auto* const rtl = at.make<Crc32Follower>(fmt::format(".{}", port), need))
      rtl->follow(at.phy_probe(port));
  }
}

}  // namespace

Block crc32_block() {
  return {"crc32",        "Parallel CRC-32", "<bytes>", "each port whose phy.bit_true is on",
          exercise_crc32, place_crc32};
}

}  // namespace flitwise
