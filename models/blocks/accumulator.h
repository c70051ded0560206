#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/protocol/data_type.h"

namespace flitwise {

// Adds vectors element by element. Integers wrap; shorter floats are summed in fp32 and rounded once, to
// nearest even.
class Accumulator {
 public:
  // `stuck_bits` of every element of a sum read as 1: a planted fault.
  explicit Accumulator(std::uint32_t stuck_bits = 0) : stuck_bits_(stuck_bits) {}

  void start(DataType type);
  // All terms are equally long, and whole elements.
  void add(std::span<const std::byte> term);
  // A single term comes back as it was.
  void read(std::span<std::byte> sum) const;

 private:
  std::uint32_t stuck_bits_;
  DataType type_ = DataType::kFp32;
  unsigned terms_ = 0;
  std::vector<std::uint64_t> sums_;
};

// The element nearest to a number, in the low bytes.
std::uint64_t element_of(DataType type, std::int32_t number);

// The low bytes of a word, as a vector.
inline std::span<std::byte> bytes_in(std::uint64_t& word, std::size_t count) {
  return std::as_writable_bytes(std::span(&word, 1)).first(count < 8 ? count : 8);
}

}  // namespace flitwise
