#pragma once

#include "testbench/formats/collective_kind.h"
#include "testbench/workload/communicator.h"
#include "testbench/workload/kernel.h"

namespace flitwise {

// For all_reduce, kDirect stands for the better of kOneShot and kTwoShot.
enum class Algorithm : std::uint8_t { kRing, kTree, kDirect, kInSwitch, kOneShot, kTwoShot };
inline constexpr std::array<std::string_view, 6> kAlgorithmNames{"ring",      "tree",     "direct",
                                                                 "in_switch", "one_shot", "two_shot"};

constexpr bool is_direct(Algorithm algorithm) {
  return algorithm == Algorithm::kDirect || algorithm >= Algorithm::kOneShot;
}

// Bytes of a buffer.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  // One of nearly equal parts. The first is the longest, and the last ones may be empty.
  Extent part(std::uint64_t index, std::uint64_t parts) const;
};

// Of a message, when the kernel serves this many peers at once.
unsigned message_channels(std::uint64_t bytes, unsigned peers, const KernelConfig& config);

// What to raise if so many channels of messages limit.
std::string_view message_rate_setting(unsigned channels, const KernelConfig& config);

// What one rank sends another in an exchange.
struct Message {
  Extent input;
  std::uint64_t output_offset = 0;
};

// One run of a collective, as all its ranks see it.
struct Collective {
  CollectiveKind kind = CollectiveKind::kAllReduce;
  const Communicator* communicator = nullptr;
  std::uint64_t bytes = 0;  // the whole vector: the larger of a rank's input and output
  DataType type = DataType::kFp32;
  unsigned root = 0;
  // alltoallv: [source][destination], in bytes.
  const std::vector<std::vector<std::uint64_t>>* pair_bytes = nullptr;
  Algorithm algorithm = Algorithm::kRing;
  Protocol protocol = Protocol::kSimple;
  std::uint64_t name = 0;  // these three are those of its kernels
  GroupId group = 0;       // of its first node; those of the others follow
  unsigned space = 0;

  unsigned ranks() const { return communicator->ranks(); }
  bool spans_nodes() const { return communicator->nodes().count() > 1; }
  // The part of the vector that a rank owns.
  Extent block(unsigned rank) const;
  // Where an extent of the vector is in the buffers of a rank.
  std::uint64_t input_at(unsigned rank, Extent extent) const {
    return kInput + extent.offset - (kind == CollectiveKind::kAllGather ? block(rank).offset : 0);
  }
  std::uint64_t output_at(unsigned rank, Extent extent) const {
    return kOutput + extent.offset - (kind == CollectiveKind::kReduceScatter ? block(rank).offset : 0);
  }
  // Of an exchange.
  Message message(unsigned from, unsigned to) const;
  // The most that a step moves, before that is split over the channels.
  std::uint64_t longest_step() const;
  // It loads from and stores to its peers' own buffers, between two barriers.
  bool is_symmetric(const KernelConfig& config) const;
  // A short vector uses fewer than there are. For an exchange, those of one peer.
  unsigned channels(const KernelConfig& config) const;
  Time launch(const KernelConfig& config) const;
  // What the host takes to enqueue it.
  Time host_time(const KernelConfig& config) const;
  // What nccl-tests multiplies the algorithm bandwidth by to get the bus bandwidth.
  double bus_factor() const;
  // Between different GPUs, over all ranks.
  std::uint64_t payload_bytes() const;
};

// The collective must outlive the kernel.
Kernel kernel_for(const Collective& collective, unsigned rank, const KernelConfig& config);

}  // namespace flitwise
