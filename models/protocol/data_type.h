#pragma once

#include <flitwise/types.h>
#include <array>
#include <cstdint>
#include <string_view>

namespace flitwise {

// Those that a trace can name, in the order of DataType.
inline constexpr std::array<std::string_view, 3> kDataTypeNames{"fp32", "bf16", "int32"};

constexpr unsigned bytes_of(DataType type) {
  using enum DataType;
  if (type == kInt8 || type == kFp8E4m3 || type == kFp8E5m2) return 1;
  if (type == kBf16 || type == kFp16) return 2;
  return type == kInt64 || type == kFp64 ? 8 : 4;
}

constexpr bool is_integer(DataType type) {
  return type == DataType::kInt8 || type == DataType::kInt32 || type == DataType::kInt64;
}

}  // namespace flitwise
