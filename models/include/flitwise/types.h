#pragma once

#include <cstdint>

namespace flitwise {

using Time = std::int64_t;  // femtoseconds
inline constexpr Time kNanosecond = 1'000'000;
inline constexpr Time kMicrosecond = 1000 * kNanosecond;

using GpuId = std::uint16_t;
using Port = std::uint16_t;
using Vc = std::uint8_t;  // virtual channel: even for a request, and the next for its response
using TrafficClass = std::uint8_t;
inline constexpr Port kNoPort = UINT16_MAX;

enum class OpKind : std::uint8_t {
  kLoad,
  kStore,
  kGet,
  kPut,
  kAtomicAdd,
  kAtomicSwap,
  kAtomicCas,
  kAtomicMin,
  kAtomicMax,
  kAtomicAnd,
  kAtomicOr,
  kAtomicXor,
  kMulticastStore,  // to the same address of every GPU of a group
  kReduceLoad,      // the sum over them
  kWait,
  kFence,    // never reaches the hardware: a workload holds its later operations
  kCompute,  // likewise
};

constexpr bool is_read(OpKind kind) {
  return kind == OpKind::kLoad || kind == OpKind::kGet || kind == OpKind::kReduceLoad;
}
constexpr bool is_write(OpKind kind) {
  return kind == OpKind::kStore || kind == OpKind::kPut || kind == OpKind::kMulticastStore;
}
constexpr bool is_atomic(OpKind kind) { return kind >= OpKind::kAtomicAdd && kind <= OpKind::kAtomicXor; }

enum class OpStatus : std::uint8_t {
  kOk,
  kUnexpectedValue,  // it completed, but a check of its result failed
  kUnreachable,      // no route was left
  kTimeout,          // it was lost, as often as allowed
  kGpuDown,          // its own GPU was down
  kTargetError,      // a memory model outside the GPU refused it
  kAborted,          // it depended on an operation that failed
};

// Of the elements that a reduction adds. Integers wrap, so signed and unsigned ones add alike. An atomic
// without a type works on a single unsigned word.
enum class DataType : std::uint8_t {
  kFp32,
  kBf16,
  kInt32,
  kNone,
  kFp16,
  kFp64,
  kFp8E4m3,
  kFp8E5m2,
  kInt8,
  kInt64
};

}  // namespace flitwise
