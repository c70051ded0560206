#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <map>
#include <utility>

#include <flitwise/settings.h>
#include "models/base/slots.h"
#include "models/gpu/engine.h"
#include "models/interfaces/chip_context.h"
#include "models/interfaces/layers.h"
#include "models/interfaces/workload.h"

namespace flitwise {

// Takes operations from a GPU's workloads, in each one's order, and reports their completion. An operation
// reaches its engine a die crossing after its issue, and not before the engines have cut all that it
// overlaps.
class IssueUnit final : public TransactionInitiator {
 public:
  static constexpr std::size_t kMaxStreams = 2;

  IssueUnit(const GpuConfig& config, Clock clock, const ChipContext& context);

  void set_gate(const DestinationGate& gate) { gate_ = &gate; }
  void add_stream(Workload& workload);
  bool has_stream(unsigned stream) const { return stream < streams_.size(); }
  Workload& workload(unsigned stream) { return *streams_[stream].workload; }

  // Between windows: a workload has news of its own.
  void look_again() {
    for (Stream& stream : streams_) look_ahead(stream);
  }

  void step(Cycle cycle, TransactionService& transaction) {
    if (next_due_ <= cycle || has_jobs() || gate_ != nullptr) issue(cycle, transaction);
  }
  Cycle next_event(Cycle cycle, bool can_request) const;
  // Without jobs, this is its next event.
  Cycle next_due() const { return next_due_; }
  bool has_jobs() const { return !engines_[0].idle() || !engines_[1].idle(); }
  void finish(Cycle cycle, Packet* packet) override;

 private:
  struct Stream {
    Workload* workload = nullptr;
    Cycle due = kNever;   // when its next operation has crossed the die
    bool staged = false;  // `op` has been taken, and waits for its engine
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

  bool can_send(const Engine& engine) const {
    return engine.can_cut() && (gate_ == nullptr || engine.first_open(*gate_).has_value());
  }
  void look_ahead(Stream& stream);
  void issue(Cycle cycle, TransactionService& transaction);
  void admit(Cycle cycle);
  bool admit_from(Cycle cycle, std::uint8_t index);
  bool may_admit(Cycle cycle) const { return next_due_ <= cycle || staged_ != 0; }
  void finish_posted(const Packet& packet);
  [[gnu::noinline]] bool completes_posted(const Packet& packet);
  [[gnu::noinline]] void finish_answered(Cycle cycle, const Packet& packet);

  Cycle next_due_ = kNever;  // the earliest of the streams with nothing staged
  const DestinationGate* gate_ = nullptr;
  Clock clock_;
  Time on_die_;
  PacketPool* packets_;
  SpanKey source_span_;
  SpanKey turn_span_;
  SpanKey return_span_;
  std::uint8_t staged_ = 0;  // streams
  std::uint8_t next_stream_ = 0;
  std::uint8_t next_engine_ = 0;
  std::uint32_t posted_count_ = 0;
  boost::container::static_vector<Stream, kMaxStreams> streams_;
  std::array<Engine, 2> engines_;  // compute units, copy engine
  Slots<Outstanding> outstanding_;
  // Bytes that have arrived of posted stores longer than a packet, by source and number.
  std::map<std::pair<GpuId, std::uint32_t>, std::uint64_t> partly_posted_;
};

}  // namespace flitwise
