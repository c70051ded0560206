#pragma once

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>
#include <optional>
#include <utility>

#include "models/base/ring.h"
#include "models/protocol/packet.h"

namespace flitwise {

// Back-pressure for single destinations, where the layers below queue for each.
class DestinationGate {
 public:
  virtual ~DestinationGate() = default;
  virtual bool is_open(GpuId dst) const = 0;
};

// The compute units or the copy engine: cuts operations into packets at aligned boundaries, at a bounded
// rate. Long operations take turns.
class Engine {
 public:
  struct Job {
    Operation rest;           // the part that is not cut yet
    std::uint64_t bytes = 0;  // of the whole
    std::uint32_t number = 0;
    std::uint8_t stream = 0;
    bool is_short = false;  // it needs one turn
  };

  Engine(unsigned packet_bytes, double gbyte_per_s, double write_gbyte_per_s, std::optional<int> requests,
         unsigned contexts, unsigned turn_bytes)
      : rate_(gbyte_per_s),
        write_rate_(std::min(gbyte_per_s, write_gbyte_per_s)),
        free_requests_(requests.value_or(INT_MAX)),
        packet_bytes_(packet_bytes),
        contexts_(contexts),
        turn_bytes_(turn_bytes) {}

  bool idle() const { return jobs_.empty(); }
  bool can_cut() const { return !jobs_.empty() && free_requests_ > 0; }
  // A packet that it cut has been answered.
  void finish(const Packet& packet) { free_requests_ += is_counted(packet) ? 1 : 0; }
  Time free_at() const { return free_at_; }
  // Short operations gain nothing by a context of their own, so they come one at a time.
  bool has_room() const { return !holds_short_ && jobs_.size() < contexts_; }
  bool overlaps(const Operation& op) const {
    for (std::uint32_t i = 0; i < jobs_.size(); ++i) {
      const Operation& rest = jobs_[i].rest;
      const bool may_meet = rest.dst == op.dst || is_for_group(rest.kind) || is_for_group(op.kind);
      if (may_meet && overlap(rest.address, rest.bytes, op.address, op.bytes)) return true;
    }
    return false;
  }

  void add(const Operation& op, std::uint32_t number, std::uint8_t stream) {
    holds_short_ = op.bytes <= turn_bytes_ || op.flags.is_block;
    jobs_.push_made([&] { return Job{op, op.bytes, number, stream, holds_short_}; });
  }

  // How many operations ahead of the first that may send are waiting at the gate; nothing if all are. A turn,
  // once begun, is not interrupted.
  std::optional<std::uint32_t> first_open(const DestinationGate& gate) const {
    for (std::uint32_t i = 0; i < jobs_.size(); ++i) {
      if (sent_in_turn_ != 0 || jobs_[i].is_short || gate.is_open(jobs_[i].rest.dst)) return i;
    }
    return std::nullopt;
  }
  void pass_turns(std::uint32_t count) {
    for (; count != 0; --count) jobs_.push(jobs_.pop());
  }

  // Drops what is not yet cut of an operation that has failed, and returns its size.
  std::uint64_t cancel(std::uint32_t number) {
    std::uint64_t dropped = 0;
    for (std::uint32_t place = 0, count = jobs_.size(); place < count; ++place) {
      const Job job = jobs_.pop();
      if (job.number != number || job.rest.flags.posted) {
        jobs_.push(job);
        continue;
      }
      dropped = job.rest.bytes;
      if (place == 0) sent_in_turn_ = 0;
      if (job.is_short) holds_short_ = false;
    }
    return dropped;
  }

  // Fills in the next packet of the operation whose turn it is.
  void cut(Time now, Packet& packet) {
    Job& job = jobs_.front();
    Operation& rest = job.rest;
    const std::uint64_t to_boundary = packet_bytes_ - (rest.address & (packet_bytes_ - 1));
    // A wait or a block stays on the GPU, and is neither cut nor paced.
    const bool is_whole = rest.kind == OpKind::kWait || rest.flags.is_block;
    const auto bytes = static_cast<std::uint16_t>(is_whole ? rest.bytes : std::min(rest.bytes, to_boundary));
    packet.stamp = now;
    packet.address = rest.address;
    packet.dst = rest.dst;
    packet.bytes = bytes;
    packet.kind = rest.kind;
    packet.flags = rest.flags;
    packet.type = rest.type;
    packet.group = rest.group;
    packet.stream = job.stream;
    packet.op = job.number;
    if (rest.flags.posted) {
      packet.posted = {job.bytes, rest.issued};
    } else {
      packet.operands.value = rest.value;
      if (rest.flags.signals) {
        packet.operands.signal = rest.signal;
      } else {
        packet.operands.compare = rest.compare;
      }
    }

    if (rest.flags.has_bytes && is_write(rest.kind)) [[unlikely]] {
      std::copy_n(std::exchange(rest.data, rest.data + bytes), bytes, packet.payload().begin());
    }
    free_requests_ -= is_counted(packet) ? 1 : 0;
    rest.address += bytes;
    rest.bytes -= bytes;
    if (rest.flags.has_data) rest.value = std::rotr(rest.value, 8 * (bytes % 8));
    const ByteRate& rate = is_write(rest.kind) ? write_rate_ : rate_;
    if (!is_whole) free_at_ = std::max(free_at_, now) + rate.time_for(bytes);
    sent_in_turn_ += bytes;
    if (rest.bytes != 0 && sent_in_turn_ < turn_bytes_) return;
    sent_in_turn_ = 0;
    if (job.is_short) holds_short_ = false;
    if (rest.bytes == 0) {
      jobs_.drop(1);
    } else {
      jobs_.push(jobs_.pop());
    }
  }

 private:
  static bool is_counted(const Packet& packet) {
    return !packet.flags.posted && !packet.flags.is_block && packet.kind != OpKind::kWait;
  }

  Ring<Job> jobs_;
  bool holds_short_ = false;
  Time free_at_ = 0;
  ByteRate rate_;
  ByteRate write_rate_;
  int free_requests_;
  unsigned packet_bytes_;
  unsigned contexts_;
  unsigned turn_bytes_;
  unsigned sent_in_turn_ = 0;
};

}  // namespace flitwise
