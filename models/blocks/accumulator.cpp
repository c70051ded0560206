#include "models/blocks/accumulator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace flitwise {
namespace {

static_assert(std::endian::native == std::endian::little);

// A float of one or two bytes, other than bf16. Codes are without the sign.
struct ShortFloat {
  int fraction_bits;
  int bias;
  std::uint32_t sign;
  std::uint32_t overflow;  // the first code that is not finite; the last code is always a NaN

  static ShortFloat of(DataType type) {
    if (type == DataType::kFp16) return {10, 15, 0x8000, 0x7c00};
    return type == DataType::kFp8E5m2 ? ShortFloat{2, 15, 0x80, 0x7c} : ShortFloat{3, 7, 0x80, 0x7f};
  }

  float value(std::uint32_t bits) const {
    const std::uint32_t code = bits & (sign - 1);
    if (code > overflow || code == sign - 1) return std::numeric_limits<float>::quiet_NaN();
    const int exponent = std::max(1, static_cast<int>(code >> fraction_bits));
    const auto steps = static_cast<float>(code - ((exponent - 1) << fraction_bits));
    const float size = code == overflow ? std::numeric_limits<float>::infinity()
                                        : std::ldexp(steps, exponent - bias - fraction_bits);
    return (bits & sign) != 0 ? -size : size;
  }

  std::uint32_t rounded(float number) const {
    if (std::isnan(number)) return sign - 1;
    const std::uint32_t sign_bit = std::signbit(number) ? sign : 0;
    if (std::isinf(number)) return sign_bit | overflow;
    const int exponent = std::max(1 - bias, std::ilogb(number));
    const auto steps =
        static_cast<std::uint32_t>(std::nearbyint(std::ldexp(std::abs(number), fraction_bits - exponent)));
    return sign_bit | std::min(overflow, ((exponent + bias - 1) << fraction_bits) + steps);
  }
};

// An element as the adder holds it: a short float as fp32, and all others as they are.
std::uint64_t widened(DataType type, std::uint64_t element) {
  if (is_integer(type) || bytes_of(type) >= 4) return element;
  if (type == DataType::kBf16) return element << 16;
  return std::bit_cast<std::uint32_t>(ShortFloat::of(type).value(static_cast<std::uint32_t>(element)));
}

std::uint64_t narrowed(DataType type, std::uint64_t sum) {
  if (is_integer(type) || bytes_of(type) >= 4) return sum;
  if (type == DataType::kBf16) return (sum + 0x7fff + ((sum >> 16) & 1)) >> 16;
  return ShortFloat::of(type).rounded(std::bit_cast<float>(static_cast<std::uint32_t>(sum)));
}

// Processors differ in the NaN that they make.
template <class Float, class Bits>
Bits add_floats(std::uint64_t a, std::uint64_t b) {
  const Float sum = std::bit_cast<Float>(static_cast<Bits>(a)) + std::bit_cast<Float>(static_cast<Bits>(b));
  return std::bit_cast<Bits>(std::isnan(sum) ? std::numeric_limits<Float>::quiet_NaN() : sum);
}

std::uint64_t add_elements(DataType type, std::uint64_t a, std::uint64_t b) {
  if (is_integer(type)) return a + b;
  return type == DataType::kFp64 ? add_floats<double, std::uint64_t>(a, b)
                                 : add_floats<float, std::uint32_t>(a, b);
}

}  // namespace

std::uint64_t element_of(DataType type, std::int32_t number) {
  if (is_integer(type)) return static_cast<std::uint64_t>(number);
  if (type == DataType::kFp64) return std::bit_cast<std::uint64_t>(static_cast<double>(number));
  return narrowed(type, std::bit_cast<std::uint32_t>(static_cast<float>(number)));
}

void Accumulator::start(DataType type) {
  type_ = type;
  terms_ = 0;
}

void Accumulator::add(std::span<const std::byte> term) {
  const unsigned size = bytes_of(type_);
  sums_.resize(term.size() / size);
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    std::uint64_t element = 0;
    std::memcpy(&element, &term[i * size], size);
    // A single term is not widened, which would lose the bits of a NaN.
    if (terms_ == 1) sums_[i] = widened(type_, sums_[i]);
    sums_[i] = terms_ == 0 ? element : add_elements(type_, sums_[i], widened(type_, element));
  }
  ++terms_;
}

void Accumulator::read(std::span<std::byte> sum) const {
  const unsigned size = bytes_of(type_);
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    const std::uint64_t element = terms_ > 1 ? narrowed(type_, sums_[i]) | stuck_bits_ : sums_[i];
    std::memcpy(&sum[i * size], &element, size);
  }
}

}  // namespace flitwise
