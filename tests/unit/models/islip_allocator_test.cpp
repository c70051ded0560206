#include "models/blocks/islip_allocator.h"

#include <gtest/gtest.h>

#include "models/base/random.h"

namespace flitwise {
namespace {

Mask random_mask(Random& random, unsigned bits, double density) {
  Mask mask = empty_mask(bits);
  for (unsigned index = 0; index < bits; ++index) {
    if (random.chance(density)) set(mask, index);
  }
  return mask;
}

// The size of each cycle's matching while every input asks for every output.
std::vector<std::size_t> sizes_under_full_load(unsigned radix, const Mask& commit) {
  IslipAllocator allocator(radix, 1);
  IslipAllocator::Outputs out(radix);
  const Mask all = full_mask(radix);
  BitMatrix request(radix, radix);
  for (unsigned output = 0; output < radix; ++output)
    std::copy(all.begin(), all.end(), request[output].begin());
  const IslipAllocator::Inputs in{request.rows(), all, all, commit};
  std::vector<std::size_t> sizes;
  for (int cycle = 0; cycle < 6; ++cycle) {
    allocator.eval(in, out);
    allocator.tick(in, out);
    sizes.push_back(out.matches().size());
  }
  return sizes;
}

TEST(IslipAllocator, MatchingIsLegalAndWithEnoughIterationsMaximal) {
  for (const unsigned radix : {2U, 5U, 64U, 72U, 130U}) {
    Random random(1, "islip");
    IslipAllocator allocator(radix, radix);
    IslipAllocator::Outputs out(radix);
    for (int cycle = 0; cycle < 100; ++cycle) {
      const double density = std::pow(random.uniform(), 3);
      BitMatrix request(radix, radix);
      for (unsigned output = 0; output < radix; ++output) {
        const Mask row = random_mask(random, radix, density);
        std::copy(row.begin(), row.end(), request[output].begin());
      }
      Mask inputs = random_mask(random, radix, 0.8);
      Mask outputs = random_mask(random, radix, 0.8);
      const Mask commit = random_mask(random, radix, 0.8);
      const IslipAllocator::Inputs in{request.rows(), inputs, outputs, commit};
      allocator.eval(in, out);
      allocator.tick(in, out);
      for (const auto& match : out.matches()) {
        ASSERT_TRUE(test(request[match.output], match.input));
        ASSERT_TRUE(test(inputs, match.input) && test(outputs, match.output));
        reset(inputs, match.input);
        reset(outputs, match.output);
      }
      for_each_bit(outputs, [&](unsigned output) {
        for_each_bit(inputs, [&](unsigned input) { ASSERT_FALSE(test(request[output], input)); });
      });
    }
  }
}

TEST(IslipAllocator, OneIterationDesynchronisesToAFullMatching) {
  EXPECT_EQ(sizes_under_full_load(4, full_mask(4)), (std::vector<std::size_t>{1, 2, 3, 4, 4, 4}));
}

TEST(IslipAllocator, RefusedMatchesMoveNoPointer) {
  EXPECT_EQ(sizes_under_full_load(4, empty_mask(4)), std::vector<std::size_t>(6, 1));
}

}  // namespace
}  // namespace flitwise
