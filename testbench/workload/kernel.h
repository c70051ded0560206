#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <functional>
#include <optional>
#include <string_view>

#include "models/base/ids.h"
#include "models/base/time.h"
#include "models/gpu/kernel_config.h"
#include "models/protocol/data_type.h"
#include "models/protocol/operation.h"
#include "testbench/formats/collective_kind.h"

namespace flitwise {

// The sizes of a protocol, in bytes of data unless they say "wire".
struct ProtocolSizes {
  static constexpr std::uint64_t kPieceBytes = 4096;

  ProtocolSizes(Protocol protocol, const KernelConfig& config, std::uint64_t most_simple_slice = UINT64_MAX) {
    slice = std::min<std::uint64_t>(config.simple_slice_bytes, most_simple_slice);
    if (protocol == Protocol::kLl) line = 8, wire_line = 16, slice = config.ll_slice_bytes;
    if (protocol == Protocol::kLl128) line = 120, wire_line = 128, slice = config.ll128_slice_bytes;
    chunk = slice * (config.slots / 2);
  }

  bool has_flags() const { return wire_line != line; }
  std::uint64_t wire(std::uint64_t bytes) const { return ceil_div(bytes, line) * wire_line; }
  // What a thread block reads and writes at a time.
  std::uint64_t piece() const { return kPieceBytes / std::bit_ceil(line) * line; }

  // Of a step that uses connections. With two slices, a receiver works on one while the other is sent.
  std::uint64_t slice_of(std::uint64_t step_bytes, bool halves) const {
    constexpr std::uint64_t kLeastShare = 16;
    if (has_flags() || !halves) return slice;
    return std::clamp(ceil_div(step_bytes, 2 * piece()) * piece(), slice / kLeastShare, slice);
  }

  std::uint64_t line = 1;
  std::uint64_t wire_line = 1;
  std::uint64_t slice;  // what one flag, and one credit, stands for
  std::uint64_t chunk;  // half a connection's buffer: a ring whose ranks all send this much cannot block
};

// A kernel's buffers lie apart from each other, whatever their size.
inline constexpr std::uint64_t kBufferStride = std::uint64_t{1} << 48;
inline constexpr std::uint64_t kInput = 0;
inline constexpr std::uint64_t kOutput = kBufferStride;
inline constexpr std::uint64_t kScratch = 2 * kBufferStride;  // and the next
inline constexpr std::uint64_t kFlags = 4 * kBufferStride;
inline constexpr std::uint64_t kFlagBytes = 8;
inline constexpr unsigned kMostSpaces = 64;

using Peers = boost::container::small_vector<GpuId, 8>;

// Adds what is at `source` and what comes `from` peers, and puts the sum at `target` and sends it `to` peers.
// Any of the four may be missing.
struct Step {
  // A step of another thread block of the kernel, in the same pass.
  struct Place {
    unsigned thread_block;
    unsigned step;
  };

  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> source{};
  std::optional<std::uint64_t> target{};
  Peers from{};
  Peers to{};
  // Peers are reached by connections, each a buffer under flags and credits...
  unsigned from_connection = 0;
  unsigned to_connection = 0;
  // ...or by loads and stores to these addresses of theirs.
  std::optional<std::uint64_t> remote_source{};
  std::optional<std::uint64_t> remote_target{};
  bool in_switch = false;  // one reducing load, or one multicast store, stands for the accesses to all peers
  bool accumulates = false;  // what is at `target` is added too
  unsigned weight = 1;       // chunks that it moves in a pass

  std::optional<Place> after{};
  unsigned awaits = 0;  // flags of the name `awaited`, before it starts
  std::uint64_t awaited = 0;
  Peers announces_to{};  // get a flag of the name `announced`, once the thread block's accesses so far are
                         // complete
  std::uint64_t announced = 0;

  // Each of its bytes is this many of payload.
  std::uint64_t peers_reached(GpuId own) const {
    const auto others = [own](const Peers& peers) {
      return peers.size() - std::count(peers.begin(), peers.end(), own);
    };
    return others(to) + (remote_source ? others(from) : 0);
  }
};

// Threads that run steps in order. A step is worked out when it is needed.
struct ThreadBlock {
  // The thread blocks of a kernel that depend on each other, over all its ranks.
  struct Strand {
    std::uint64_t name = 0;
    unsigned ranks = 0;  // 0 for one that moves no data
  };

  double gbyte_per_s;
  unsigned steps;
  std::function<Step(unsigned)> step_at;
  Strand strand{};
  bool runs_ahead = false;      // nothing holds it back, and it shares no connection
  unsigned window_sharers = 1;  // thread blocks that have one channel's window between them

  std::uint64_t window(const KernelConfig& config) const {
    return std::max<std::uint64_t>(1, config.window_bytes / window_sharers);
  }
};

// One GPU's part in a communication. Its thread blocks run side by side. In each pass they go through all
// their steps, and each step moves its next chunk.
struct Kernel {
  // What else than its passes repeats.
  enum class Shape : std::uint8_t {
    kPasses,
    kRing,    // all steps of a pass but the first and the last are alike, on all ranks
    kTokens,  // one pass of like steps, for which no peer waits
    kRounds,  // one pass, whose steps are in `rounds` like parts on all ranks
    kMessage  // one pass, and in each thread block one long step that uses no connection
  };

  std::uint64_t name = 0;  // the same on all GPUs that take part, and used once in a run
  Time launch = 0;
  Protocol protocol = Protocol::kSimple;
  DataType type = DataType::kFp32;
  GroupId group = 0;
  unsigned space = 0;  // kernels with different ones have different buffers
  std::uint64_t chunk_bytes = kBufferStride;
  std::uint64_t length = 1;  // of the longest step, for each unit of its weight
  Shape shape = Shape::kPasses;
  unsigned rounds = 1;
  std::uint64_t most_simple_slice = UINT64_MAX;
  // Above 0, the share of its payload that it hands to NICs, by which its one strand is then measured.
  double network_share = 0;
  bool has_like_strands = false;  // they are its channels
  bool fills_gaps =
      false;  // a thread block stands for several messages, so it goes on during the fence of one
  // How often its thread blocks wait for all their stores before they have drifted apart, as seen in exact
  // runs.
  unsigned drains_in_step = 0;
  bool halves_steps = false;                                         // into two slices, under simple
  std::string_view rate_setting = "collective.channel_gbyte_per_s";  // to raise, if its thread blocks limit
  // For one that may come again: what it has in common with its repeats, and on one rank the payload of all.
  std::uint64_t likeness = 0;
  std::uint64_t payload = 0;
  unsigned ranks = 0;                 // that run it
  std::uint64_t slices_per_slot = 1;  // of the collective.slots of a connection
  unsigned slot_sharers = 1;          // connections that have those slots between them
  std::vector<ThreadBlock> thread_blocks{};

  ProtocolSizes sizes(const KernelConfig& config) const { return {protocol, config, most_simple_slice}; }
  std::uint64_t passes() const { return ceil_div(length, chunk_bytes); }
};

// Of a kernel that takes `own_ns` in a stream. A graph replaces the part that all launches have in common.
inline Time launch_time(std::optional<double> own_ns, const KernelConfig& config) {
  const double ns = own_ns.value_or(config.launch_ns);
  return from_ns(
      config.launch == Launch::kGraph ? config.graph_launch_ns + std::max(0.0, ns - config.launch_ns) : ns);
}

// Of NCCL's rings, by protocol (graph/tuning.cc).
inline constexpr std::array kRingBaseUs{6.6, 14.0, 8.4};

// By default, launches are to each other as those are.
inline Time launch_of(Protocol protocol, const KernelConfig& config) {
  const auto place = static_cast<std::size_t>(protocol);
  const std::optional<double> own_ns =
      std::array{config.ll_launch_ns, config.ll128_launch_ns, config.simple_launch_ns}.at(place);
  return launch_time(own_ns.value_or(config.launch_ns * kRingBaseUs.at(place) / kRingBaseUs.front()), config);
}

inline double channel_rate(Protocol protocol, const KernelConfig& config) {
  return config.channel_gbyte_per_s * (protocol == Protocol::kLl ? config.ll_share : 1);
}

// NCCL copies with 16 warps of a channel, and of messages with 9 in each direction (device/sendrecv.h).
inline double message_rate(Protocol protocol, const KernelConfig& config) {
  return config.p2p_gbyte_per_s.value_or(config.channel_gbyte_per_s * 9 / 16) *
         (protocol == Protocol::kLl ? config.ll_share : 1);
}

// A store of a flag, or a wait for so many bytes of those with this name.
inline Operation flag(OpKind kind, GpuId dst, std::uint64_t name, std::uint64_t awaited_bytes = 0) {
  return {.address = kFlags + ((name >> 40) << 8),
          .bytes = kFlagBytes,
          .value = awaited_bytes,
          .signal = name,
          .dst = dst,
          .kind = kind,
          .flags = {.is_payload = false, .signals = true}};
}

constexpr std::uint64_t in_space(unsigned space, std::uint64_t address) {
  return (std::uint64_t{space} << 57) + address;
}

}  // namespace flitwise
