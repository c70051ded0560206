#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "models/base/ids.h"
#include "models/base/time.h"
#include "models/protocol/data_type.h"

namespace flitwise {

// In the order of OpKind.
inline constexpr std::array<std::string_view, 17> kOpNames{
    "load",       "store",      "get",        "put",       "atomic_add", "atomic_swap",     "atomic_cas",
    "atomic_min", "atomic_max", "atomic_and", "atomic_or", "atomic_xor", "multicast_store", "reduce_load",
    "wait",       "fence",      "compute"};

constexpr std::string_view name_of(OpKind kind) { return kOpNames.at(static_cast<std::size_t>(kind)); }
constexpr bool is_for_group(OpKind kind) {
  return kind == OpKind::kMulticastStore || kind == OpKind::kReduceLoad;
}
constexpr bool is_access(OpKind kind) { return kind < OpKind::kWait; }
constexpr bool uses_copy_engine(OpKind kind) { return kind == OpKind::kGet || kind == OpKind::kPut; }

constexpr bool overlap(std::uint64_t a, std::uint64_t a_bytes, std::uint64_t b, std::uint64_t b_bytes) {
  return a < b + b_bytes && b < a + a_bytes;
}

// In the order of OpStatus.
inline constexpr std::array<std::string_view, 7> kStatusNames{
    "ok", "unexpected_value", "unreachable", "timeout", "gpu_down", "target_error", "aborted"};

constexpr std::string_view name_of(OpStatus status) {
  return kStatusNames.at(static_cast<std::size_t>(status));
}
constexpr bool is_failure(OpStatus status) { return status >= OpStatus::kUnreachable; }

// What an operation hands down to each of its packets.
struct OpFlags {
  bool has_data : 1 = false;    // it reads or changes memory contents; otherwise it is only timed
  bool posted : 1 = false;      // a store without tag or response, which completes at its target
  bool via_fabric : 1 = false;  // it crosses the fabric even if its target is its source
  bool is_payload : 1 = true;   // its bytes count as delivered payload
  bool has_bytes : 1 = false;   // with has_data: all its bytes travel, and not one repeated word
  // A store whose lines carry flags: its target counts its bytes under the name `signal`. A wait with
  // this is for `value` such bytes, and uses them up.
  bool signals : 1 = false;
  bool is_block : 1 = false;  // a local access that is timed as one piece of up to 65,535 B, and has no data
  // Of packets only.
  bool is_member : 1 = false;      // a switch's copy for one GPU of a group, or that GPU's response
  bool guarded : 1 = false;        // its source keeps a copy, and may send it again
  bool travels_alone : 1 = false;  // it is never packed into a bundle
  bool is_cell : 1 = false;        // pieces of packets, or a request or grant between cell edges
  bool holds_packets : 1 = false;  // a cell in which packets end
  bool is_bundle : 1 = false;      // it holds several transactions, and is none itself
  bool poisoned : 1 = false;       // what went on of a frame that then failed its check; only its size counts
  bool rounds_up : 1 = false;      // in a switch: its transfers take the whole of their last cycle
  bool has_via : 1 = false;        // it has yet to pass the GPU that its route leads by way of
};

// An operation with this class takes that of its workload.
inline constexpr TrafficClass kClassOfStream = 15;

// An access or a wait, as a workload gives it to its GPU.
struct Operation {
  Time issued = 0;
  std::uint64_t id = 0;  // the workload's own
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint64_t value = 0;
  std::uint64_t compare = 0;  // of atomic_cas
  std::uint64_t signal = 0;   // with flags.signals
  std::byte* data = nullptr;  // with has_bytes: what it writes, or where it reads to, until it completes
  GpuId dst = 0;              // its own GPU, if it is for a group
  GroupId group = 0;
  OpKind kind = OpKind::kLoad;
  DataType type = DataType::kNone;
  TrafficClass traffic_class = kClassOfStream;
  OpFlags flags;
};

}  // namespace flitwise
