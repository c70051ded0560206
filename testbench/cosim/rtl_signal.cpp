#include "testbench/cosim/rtl_signal.h"

#include <fmt/format.h>

namespace flitwise {
namespace {

Word low_bits(unsigned count) { return count >= kWordBits ? ~Word{0} : bit(count) - 1; }

}  // namespace

void RtlSignal::put(ConstBits value, unsigned row) {
  for (unsigned column = 0; column < columns_; column += kWordBits) {
    const Word mask = low_bits(columns_ - column);
    const Word word = column / kWordBits < value.size() ? value[column / kWordBits] & mask : 0;
    const unsigned position = (row * columns_) + column;
    const unsigned shift = position % kWordBits;
    Word* const place = &bits_[position / kWordBits];
    place[0] = (place[0] & ~(mask << shift)) | (word << shift);
    if (shift == 0 || mask >> (kWordBits - shift) == 0) continue;
    place[1] = (place[1] & ~(mask >> (kWordBits - shift))) | (word >> (kWordBits - shift));
  }
}

void RtlSignal::put_bytes(std::span<const std::uint8_t> bytes, unsigned row) {
  auto* const start = reinterpret_cast<std::uint8_t*>(bits_.data()) + (std::size_t{row} * columns_ / 8);
  const std::size_t count = std::min<std::size_t>(bytes.size(), columns_ / 8);
  std::fill(std::copy_n(bytes.begin(), count, start), start + (columns_ / 8), 0);
}

std::span<const std::uint8_t> RtlSignal::bytes(unsigned row) const {
  return {reinterpret_cast<const std::uint8_t*>(bits_.data()) + (std::size_t{row} * columns_ / 8),
          columns_ / 8};
}

void RtlSignal::fill(unsigned first_row, unsigned rows) {
  const unsigned end = (first_row + rows) * columns_;
  for (unsigned at = first_row * columns_; at < end; at += kWordBits - (at % kWordBits))
    bits_[at / kWordBits] |= low_bits(end - at) << (at % kWordBits);
}

Word RtlSignal::get(unsigned row, unsigned first_column) const {
  const unsigned position = (row * columns_) + first_column;
  const unsigned shift = position % kWordBits;
  const std::size_t word = position / kWordBits;
  const Word above = shift != 0 && word + 1 < bits_.size() ? bits_[word + 1] << (kWordBits - shift) : 0;
  return ((bits_[word] >> shift) | above) & low_bits(columns_ - first_column);
}

std::string RtlSignal::hex(unsigned row) const {
  Mask value;
  for (unsigned column = 0; column < columns_; column += kWordBits) value.push_back(get(row, column));
  while (value.size() > 1 && value.back() == 0) value.pop_back();
  return fmt::format("{:#x}{:016x}", value.back(), fmt::join(value.rbegin() + 1, value.rend(), ""));
}

}  // namespace flitwise
