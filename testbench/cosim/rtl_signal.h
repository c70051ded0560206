#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "models/base/bits.h"

namespace flitwise {

// The value of one RTL port: a vector, or a matrix whose rows lie end to end. Starts at zero.
class RtlSignal {
 public:
  RtlSignal(std::string name, unsigned columns, unsigned rows)
      : name_(std::move(name)), columns_(columns), rows_(rows), bits_(empty_mask(width())) {}

  const std::string& name() const { return name_; }
  unsigned width() const { return columns_ * rows_; }
  unsigned rows() const { return rows_; }
  ConstBits bits() const { return bits_; }
  Bits bits() { return bits_; }

  void clear() { std::ranges::fill(bits_, 0); }
  // These replace a row. Bits beyond the last column are dropped, as a port would drop them.
  void put(ConstBits value, unsigned row = 0);
  void put(Word value, unsigned row = 0) { put({&value, 1}, row); }
  // Only where rows are whole bytes. A row that is longer gets zeros.
  void put_bytes(std::span<const std::uint8_t> bytes, unsigned row = 0);
  void fill(unsigned first_row, unsigned rows);
  void set_bit(unsigned column, unsigned row = 0) { set(bits_, (row * columns_) + column); }

  // Up to 64 bits of a row.
  Word get(unsigned row = 0, unsigned first_column = 0) const;
  bool bit_at(unsigned column, unsigned row = 0) const { return test(bits_, (row * columns_) + column); }
  std::span<const std::uint8_t> bytes(unsigned row = 0) const;
  std::string hex(unsigned row = 0) const;

 private:
  std::string name_;
  unsigned columns_;
  unsigned rows_;
  Mask bits_;
};

// The bits of an index into this many things.
constexpr unsigned index_bits(unsigned count) { return std::bit_width(std::max(count, 2U) - 1); }

}  // namespace flitwise
