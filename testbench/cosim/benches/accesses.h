// Accesses to the memory of rtl/transaction, and what the model's memory makes of them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/gpu/memory_contents.h"
#include "models/protocol/frame_bytes.h"
#include "testbench/cosim/bench.h"

namespace flitwise {

struct LineAccess {
  GpuId dst = 0;
  OpKind kind = OpKind::kLoad;
  std::uint64_t address = 0;
  unsigned bytes = 0;
  Bytes payload{};  // of the request

  bool overlaps(const LineAccess& other) const {
    return dst == other.dst && overlap(address, bytes, other.address, other.bytes);
  }
  // Returns the payload of the response.
  Bytes apply(MemoryContents& memory) const;
};

// An access that is under way, and the answers that it may get: that to its first arrival at the memory or,
// for a read, to any copy's.
struct OpenAccess {
  LineAccess access;
  std::vector<Bytes> answers{};

  void serve(MemoryContents& memory);
  // `data` starts with an answer. Returns null, or what is wrong with it.
  const char* fault_of(std::span<const std::uint8_t> data) const;
};

// For a shape of tags, GPUs, lines and their bytes. Most are for a few lines, and many a cas succeeds.
LineAccess draw_access(Bench& bench, const MemoryContents& memory);

// A store to every line, and then a load of each. No two that follow each other overlap.
class LineSweep {
 public:
  explicit LineSweep(Bench& bench) : bench_(&bench) {}

  std::uint64_t accesses() const { return 2 * std::uint64_t{bench_->size(2)}; }
  std::optional<LineAccess> next();

 private:
  Bench* bench_;
  std::uint64_t done_ = 0;
};

// The ports by which a client gives operations to a transaction_initiator.
class OperationPins : public Lockstep {
 public:
  using Lockstep::Lockstep;

  // Null for none. What an operation does not use is noise.
  void offer(const LineAccess* access, Word id);
  void put_payload(RtlSignal& data, const Bytes& payload);

  const unsigned tag_bits = index_bits(size(0));
  const unsigned gpu_bits = index_bits(size(1));
  const unsigned address_bits = index_bits(size(2) * size(3));
  const unsigned size_bits = std::bit_width(size(3));
  const unsigned data_bits = 8 * size(3);
  RtlSignal& op_valid = input("op_valid_i");
  RtlSignal& op_ready = output("op_ready_o");
  RtlSignal& done_valid = output("done_valid_o");
  RtlSignal& done_id = output("done_id_o", 16);
  RtlSignal& done_data = output("done_data_o", data_bits);

 private:
  RtlSignal& id_ = input("op_id_i", 16);
  RtlSignal& dst_ = input("op_dst_i", gpu_bits);
  RtlSignal& kind_ = input("op_kind_i", 4);
  RtlSignal& address_ = input("op_address_i", address_bits);
  RtlSignal& bytes_ = input("op_bytes_i", size_bits);
  RtlSignal& data_ = input("op_data_i", data_bits);
};

// For which the target clears its memory and its filter after reset.
inline Cycle clearing_cycles(const std::vector<unsigned>& shape) {
  return std::max<Cycle>(shape[2], Cycle{1} << (index_bits(shape[0]) + index_bits(shape[1])));
}

}  // namespace flitwise
