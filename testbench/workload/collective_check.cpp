#include "testbench/workload/collective_check.h"

#include <cstring>

#include "models/base/random.h"
#include "models/blocks/accumulator.h"

namespace flitwise {
namespace {

using Kind = CollectiveKind;

// Elements of an output: the sum over all ranks, or a copy from one, of the input from an offset on.
struct Expectation {
  Extent output;
  std::optional<unsigned> rank;
  std::uint64_t input_offset;
};

std::vector<Expectation> expectations(const Collective& collective, unsigned rank) {
  const Extent whole{0, collective.bytes};
  switch (collective.kind) {
    case Kind::kAllReduce:
      return {{whole, std::nullopt, 0}};
    case Kind::kReduce:
      return {{rank == collective.root ? whole : Extent{}, std::nullopt, 0}};
    case Kind::kReduceScatter:
      return {{{0, collective.block(rank).bytes}, std::nullopt, collective.block(rank).offset}};
    case Kind::kBroadcast:
      return {{whole, collective.root, 0}};
    default:
      break;
  }
  std::vector<Expectation> all;
  for (unsigned from = 0; from < collective.ranks(); ++from) {
    if (collective.kind == Kind::kAllGather) {
      all.push_back({collective.block(from), from, 0});
    } else {
      const Message message = collective.message(from, rank);
      all.push_back({{message.output_offset, message.input.bytes}, from, message.input.offset});
    }
  }
  return all;
}

std::uint64_t noise(const Collective& collective, unsigned rank, std::uint64_t offset) {
  return mix(mix((collective.name << 16) + rank + 1) + offset);
}

std::int32_t term(const Collective& collective, unsigned rank, std::uint64_t offset) {
  const std::uint64_t random = noise(collective, rank, offset);
  const unsigned size = bytes_of(collective.type);
  if (size >= 4) return static_cast<std::int32_t>(scale(random, 2001)) - 1000;
  // Floats of two bytes hold the whole numbers up to 256, and those of one byte up to 8. So only some ranks
  // give an element a term.
  const unsigned most_terms = size == 2 ? 64 : 8;
  const int largest = size == 2 ? 4 : 1;
  const bool takes_part = (rank + (offset / size)) % ceil_div(collective.ranks(), most_terms) == 0;
  return takes_part ? static_cast<std::int32_t>(scale(random, (2 * largest) + 1)) - largest : 0;
}

// Without a rank, the sum over all.
std::vector<std::byte> elements(const Collective& collective, std::optional<unsigned> rank, Extent input) {
  const unsigned size = bytes_of(collective.type);
  std::vector<std::byte> bytes(input.bytes);
  for (std::uint64_t at = 0; at < input.bytes; at += size) {
    std::int32_t sum = 0;
    for (unsigned each = rank.value_or(0); each <= rank.value_or(collective.ranks() - 1); ++each)
      sum += term(collective, each, input.offset + at);
    const std::uint64_t bits = adds(collective.kind) ? element_of(collective.type, sum)
                                                     : noise(collective, rank.value(), input.offset + at);
    std::memcpy(&bytes[at], &bits, size);
  }
  return bytes;
}

std::vector<std::byte> expected_bytes(const Collective& collective, const Expectation& expected) {
  return elements(collective, expected.rank, {expected.input_offset, expected.output.bytes});
}

}  // namespace

void prepare_buffers(const Collective& collective, unsigned rank, MemoryContents& memory) {
  const auto write_input = [&](Extent extent) {
    memory.write(in_space(collective.space, kInput + extent.offset), elements(collective, rank, extent));
  };
  if (is_exchange(collective.kind)) {
    for (unsigned to = 0; to < collective.ranks(); ++to) write_input(collective.message(rank, to).input);
  } else {
    write_input(collective.kind == Kind::kAllGather ? collective.block(0) : Extent{0, collective.bytes});
  }
  for (const Expectation& expected : expectations(collective, rank)) {
    // No sum comes near this pattern, in any type.
    std::vector<std::byte> wrong(expected.output.bytes, std::byte{0x7e});
    if (!adds(collective.kind)) {
      wrong = expected_bytes(collective, expected);
      for (std::byte& byte : wrong) byte = ~byte;
    }
    memory.write(in_space(collective.space, kOutput + expected.output.offset), wrong);
  }
}

std::uint64_t count_wrong(const Collective& collective, unsigned rank, const MemoryContents& memory) {
  const unsigned size = bytes_of(collective.type);
  std::uint64_t wrong = 0;
  for (const Expectation& expected : expectations(collective, rank)) {
    const std::vector<std::byte> right = expected_bytes(collective, expected);
    std::vector<std::byte> found(right.size());
    memory.read(in_space(collective.space, kOutput + expected.output.offset), found);
    for (std::size_t at = 0; at < right.size(); at += size)
      wrong += std::memcmp(&right[at], &found[at], size) != 0 ? 1 : 0;
  }
  return wrong;
}

}  // namespace flitwise
