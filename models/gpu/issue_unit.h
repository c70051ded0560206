#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/slots.h"
#include "models/gpu/class_backlog.h"
#include "models/gpu/engine.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/layers.h"
#include "models/interfaces/probe.h"
#include "models/interfaces/workload.h"

namespace flitwise {

// The last endpoints of a fabric may be these.
struct MemoryNodes {
  unsigned first = kMaxGpus;
  GpuConfig config{};  // of which only the die and the memory count
};

// Takes operations from a GPU's workloads, in each one's order within a traffic class, and reports their
// completion. An operation reaches its engine a die crossing after its issue, and not before the engines have
// cut all that it overlaps.
class IssueUnit final : public TransactionInitiator {
 public:
  // What its probe shows: a packet that has done its work, and the operation that it was the last of.
  struct Finished {
    const Packet& packet;
    Time time;
  };
  struct Completed {
    const Completion& completion;
  };

  // Why an engine that has work cuts no packet, but for its own rate.
  enum class Hold : std::uint8_t { kNone, kTags, kRequests, kQueues };

  IssueUnit(const GpuConfig& config, NodeReach reach, const MemoryNodes& memory_nodes, Clock clock,
            const ChipContext& context);

  // Before the run.
  void connect(TransactionService& transaction, const DestinationGate* gate);
  // Only the first may mix classes.
  void add_stream(Workload& workload, TrafficClass traffic_class);
  bool has_stream(unsigned stream) const { return stream < streams_.size(); }
  Workload& workload(unsigned stream) { return *streams_[stream].workload; }

  // Between windows: a workload has news of its own.
  void look_again() {
    for (Stream& stream : streams_) look_ahead(stream);
  }

  void step(Cycle cycle) {
    if (has_work(cycle)) issue(cycle);
  }
  // When an operation next comes to the engines.
  Cycle next_due() const { return next_due_; }
  // Asked after the link layer has transmitted.
  Cycle next_event(Cycle cycle) const { return busy_ == 0 ? next_due_ : next_cut(cycle); }
  void finish(Cycle cycle, Packet* packet) override;

  // For observers: of the compute units, or the copy engine, in any class.
  const EnginePace& pace(bool copies) const { return paces_.at(copies ? 1 : 0); }
  Hold hold(bool copies) const;

  // Between windows, for fast-forward: the accesses of over 32 KiB that are being cut, by their numbers.
  struct LongAccess {
    std::uint32_t number;
    Operation rest;
    std::uint64_t answered;  // bytes
    std::uint64_t under_way;
    std::uint64_t until_release;  // bytes of the rest, until it ends or lets an operation go that overlaps it
  };
  std::vector<LongAccess> long_accesses() const;
  // The next bytes of one count as answered.
  void shorten(std::uint32_t number, std::uint64_t bytes);

  Probe probe;

 private:
  struct Stream {
    Workload* workload = nullptr;
    Cycle due = kNever;   // when its next operation has crossed the die
    bool staged = false;  // `op` has been taken, and waits for its engine
    TrafficClass traffic_class = 0;
    Operation op{};
  };
  struct Outstanding {
    std::uint64_t id;
    Time issued;
    std::uint64_t address;
    std::byte* data;
    std::uint64_t bytes_left : 52;
    OpStatus status : 4 = OpStatus::kOk;
    std::uint8_t retries = 0;
    std::uint64_t value = 0;
  };

  // Each class has the compute units, and then the copy engine.
  static unsigned engine_of(TrafficClass traffic_class, OpKind kind) {
    return (2 * traffic_class) + (uses_copy_engine(kind) ? 1 : 0);
  }
  // As Engine::first_ready.
  std::uint32_t first_ready(unsigned engine) const;
  [[gnu::noinline]] unsigned choose_engine(Word ready);
  void look_ahead(Stream& stream);
  void issue(Cycle cycle);
  void cut(Cycle cycle, unsigned index, std::uint32_t place);
  Cycle next_cut(Cycle cycle) const;
  bool can_admit(const Operation& op, unsigned stream) const;
  void start(const Operation& op, std::uint8_t stream);
  void admit(Cycle cycle);
  bool admit_from(Cycle cycle, std::uint8_t index);
  [[gnu::noinline]] void admit_by_class(const Operation& op);
  [[gnu::noinline]] void admit_backlog();
  bool has_work(Cycle cycle) const { return next_due_ <= cycle || (busy_ | waiting_) != 0; }
  bool may_admit(Cycle cycle) const { return next_due_ <= cycle || waiting_ != 0; }
  void complete(const Packet& last, const Completion& completion);
  void finish_posted(const Packet& packet);
  [[gnu::noinline]] bool completes_posted(const Packet& packet);
  [[gnu::noinline]] void finish_answered(Cycle cycle, const Packet& packet);

  Cycle next_due_ = kNever;    // the earliest of the streams with nothing staged
  std::uint32_t busy_ = 0;     // a mask of the engines that are not idle
  std::uint32_t waiting_ = 0;  // operations that are staged, or in the backlog
  TransactionService* transaction_ = nullptr;
  const DestinationGate* gate_ = nullptr;
  Clock clock_;
  Time on_die_;
  PacketPool* packets_;
  SpanKey source_span_;
  SpanKey turn_span_;
  SpanKey return_span_;
  bool has_several_streams_ = false;
  std::uint8_t next_stream_ = 0;
  std::uint32_t last_engines_ = 0;  // a mask: for each class, the one that last cut a packet
  std::uint32_t posted_count_ = 0;
  std::vector<Stream> streams_;
  std::array<EnginePace, 2> paces_;
  std::vector<Engine> engines_;
  std::unique_ptr<ClassBacklog> backlog_;  // of the first stream, if it mixes classes
  Slots<Outstanding> outstanding_;
  ClassArbiter classes_;
  unsigned first_memory_node_;
  Time in_memory_node_;  // its die crossing
  // Bytes that have arrived of posted stores longer than a packet, by source and number.
  std::map<std::pair<GpuId, std::uint32_t>, std::uint64_t> partly_posted_;
};

}  // namespace flitwise
