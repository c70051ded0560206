#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdint>
#include <optional>
#include <utility>

#include "models/base/ring.h"
#include "models/interfaces/layers.h"
#include "models/interfaces/node_reach.h"

namespace flitwise {

// Back-pressure for single destinations, where the layers below queue for each.
class DestinationGate {
 public:
  virtual ~DestinationGate() = default;
  virtual bool is_open(GpuId dst, TrafficClass traffic_class) const = 0;
};

// The rate of the compute units or the copy engine, which all traffic classes share.
struct EnginePace {
  EnginePace(double gbyte_per_s, double write_gbyte_per_s)
      : rate(gbyte_per_s), write_rate(std::min(gbyte_per_s, write_gbyte_per_s)) {}

  Time free_at = 0;
  Time busy = 0;     // up to free_at
  Time writing = 0;  // of that
  ByteRate rate;
  ByteRate write_rate;
};

// One traffic class of the compute units or the copy engine: cuts operations into packets at aligned
// boundaries. Long operations take turns, and one whose last packet waits for room at a port sits its turn
// out. Short ones gain nothing by a context of their own, so each stream has one at a time, and may have a
// packet waiting at a port for each context.
class Engine {
 public:
  static constexpr std::size_t kMaxStreams = 1 + kMaxClasses;
  static constexpr std::uint32_t kNoJob = UINT32_MAX;

  struct Job {
    Operation rest;           // the part that is not cut yet
    std::uint64_t bytes = 0;  // of the whole
    Ticket awaited{};         // it goes on once that request has
    std::uint32_t number = 0;
    std::uint8_t stream = 0;
    bool is_short = false;  // it needs one turn
  };

  Engine(unsigned packet_bytes, NodeReach reach, std::optional<int> requests, unsigned contexts,
         unsigned turn_bytes)
      : free_requests_(requests.value_or(INT_MAX)),
        packet_bytes_(packet_bytes),
        reach_(reach),
        contexts_(contexts),
        turn_bytes_(turn_bytes) {}

  bool idle() const { return jobs_.empty(); }
  bool lacks_requests() const { return free_requests_ <= 0; }
  // A packet that it cut has been answered.
  void finish(const Packet& packet) { free_requests_ += is_counted(packet) ? 1 : 0; }
  bool has_room(unsigned stream) const {
    return (with_short_ & bit(stream)) == 0 && jobs_.size() < contexts_;
  }
  static bool meet(const Operation& one, const Operation& other) {
    const bool may_meet = one.dst == other.dst || is_for_group(one.kind) || is_for_group(other.kind);
    return may_meet && overlap(one.address, one.bytes, other.address, other.bytes);
  }
  bool overlaps(const Operation& op) const {
    for (std::uint32_t i = 0; i < jobs_.size(); ++i) {
      if (meet(jobs_[i].rest, op)) return true;
    }
    return false;
  }

  void add(const Operation& op, std::uint32_t number, std::uint8_t stream) {
    const bool is_short = op.bytes <= turn_bytes_ || op.flags.is_block;
    if (is_short) with_short_ |= bit(stream);
    jobs_.push_made(
        [&] { return Job{op, op.bytes, std::exchange(overrun_[stream], {}), number, stream, is_short}; });
  }

  // For an engine that is not idle: the place in turn of the first operation that may send, or kNoJob. The
  // gate, if there is one, interrupts no turn.
  std::uint32_t first_ready(const TransactionService& transaction, const DestinationGate* gate) const {
    if (free_requests_ <= 0) return kNoJob;
    std::uint32_t place = 0;
    do {
      const Job& job = jobs_[place];
      if ((job.awaited.port == kNoPort || transaction.has_left(job.awaited)) &&
          (gate == nullptr || job.is_short || (place == 0 && sent_in_turn_ != 0) ||
           gate->is_open(job.rest.dst, job.rest.traffic_class)))
        return place;
    } while (++place < jobs_.size());
    return kNoJob;
  }
  void pass_turns(std::uint32_t count) {
    for (; count != 0; --count) {
      jobs_.push(jobs_.pop());
      sent_in_turn_ = 0;
    }
  }
  // The last packet has to wait for room. `job` is what cut() returned.
  void wait_for(Ticket ticket, Job* job, unsigned stream) {
    if (job == nullptr || job->is_short) ticket.number -= contexts_;
    (job != nullptr ? job->awaited : overrun_[stream]) = ticket;
  }

  const Ring<Job>& jobs() const { return jobs_; }
  void shorten(std::uint32_t number, std::uint64_t bytes) {
    for (std::uint32_t place = 0; place < jobs_.size(); ++place) {
      Job& job = jobs_[place];
      if (job.number != number || job.rest.flags.posted) continue;
      job.rest.address += bytes;
      job.rest.bytes -= bytes;
    }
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
      if (job.is_short) with_short_ &= ~bit(job.stream);
    }
    return dropped;
  }

  // Fills in the next packet of the operation whose turn it is. Returns that, or null if nothing is left of
  // it.
  Job* cut(Time now, EnginePace& pace, Packet& packet) {
    Job& job = jobs_.front();
    Operation& rest = job.rest;
    const unsigned most = reach_.is_remote(rest.dst) ? reach_.nic_packet_bytes : packet_bytes_;
    const std::uint64_t to_boundary = most - (rest.address & (most - 1));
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
    packet.traffic_class = rest.traffic_class;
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
    const ByteRate& rate = is_write(rest.kind) ? pace.write_rate : pace.rate;
    if (!is_whole) {
      const Time taken = rate.time_for(bytes);
      pace.free_at = std::max(pace.free_at, now) + taken;
      pace.busy += taken;
      if (is_write(rest.kind)) pace.writing += taken;
    }
    sent_in_turn_ += bytes;
    job.awaited = {};
    if (rest.bytes != 0) {
      if (sent_in_turn_ < turn_bytes_) return &job;
      pass_turns(1);
      return &jobs_.back();
    }
    sent_in_turn_ = 0;
    if (job.is_short) with_short_ &= ~bit(job.stream);
    jobs_.drop(1);
    return nullptr;
  }

 private:
  static bool is_counted(const Packet& packet) {
    return !packet.flags.posted && !packet.flags.is_block && packet.kind != OpKind::kWait;
  }

  Ring<Job> jobs_;
  std::uint32_t with_short_ = 0;  // streams
  int free_requests_;
  unsigned packet_bytes_;
  NodeReach reach_;
  unsigned contexts_;
  unsigned turn_bytes_;
  unsigned sent_in_turn_ = 0;
  std::array<Ticket, kMaxStreams> overrun_{};  // what each stream's next operation is to wait for
};

}  // namespace flitwise
