#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace flitwise {

// Masks whose width is set at run time: bit i is bit i % 64 of word i / 64.
using Word = std::uint64_t;
using Bits = std::span<Word>;
using ConstBits = std::span<const Word>;
using Mask = std::vector<Word>;

inline constexpr unsigned kWordBits = 64;

constexpr std::size_t words_for(std::size_t bits) { return (bits + kWordBits - 1) / kWordBits; }
constexpr Word bit(std::size_t index) { return Word{1} << (index % kWordBits); }

inline bool test(ConstBits mask, std::size_t index) { return (mask[index / kWordBits] & bit(index)) != 0; }
inline void set(Bits mask, std::size_t index) { mask[index / kWordBits] |= bit(index); }
inline void reset(Bits mask, std::size_t index) { mask[index / kWordBits] &= ~bit(index); }
inline bool any(ConstBits mask) {
  Word all = 0;
  for (const Word word : mask) all |= word;
  return all != 0;
}

inline Mask empty_mask(std::size_t bits) { return Mask(words_for(bits)); }
inline Mask full_mask(std::size_t bits) {
  Mask mask = empty_mask(bits);
  for (std::size_t i = 0; i < bits; ++i) set(mask, i);
  return mask;
}

// Calls visit(index) for each bit of the word with the given position in its mask, lowest first.
template <class Visit>
void for_each_bit(Word word, std::size_t position, Visit visit) {
  for (; word != 0; word &= word - 1) {
    visit(static_cast<unsigned>((position * kWordBits) + std::countr_zero(word)));
  }
}

template <class Visit>
void for_each_bit(ConstBits mask, Visit visit) {
  for (std::size_t w = 0; w < mask.size(); ++w) for_each_bit(mask[w], w, visit);
}

// Masks of one width, side by side, that somebody else owns.
struct BitRows {
  ConstBits operator[](std::size_t row) const { return {words + (row * stride), stride}; }

  const Word* words = nullptr;
  unsigned stride = 0;
};

class BitMatrix {
 public:
  BitMatrix(std::size_t rows, std::size_t columns) : stride_(words_for(columns)), words_(rows * stride_) {}

  Bits operator[](std::size_t row) { return {&words_[row * stride_], stride_}; }
  ConstBits operator[](std::size_t row) const { return {&words_[row * stride_], stride_}; }

  std::size_t height() const { return words_.size() / stride_; }
  BitRows rows() const { return {words_.data(), stride_}; }

 private:
  unsigned stride_;  // narrower than a word, so that writing one does not make the compiler read it again
  Mask words_;
};

}  // namespace flitwise
