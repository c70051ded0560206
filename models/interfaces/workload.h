#pragma once

#include <cstdint>
#include <span>

#include "models/protocol/operation.h"
#include "models/protocol/packet.h"

namespace flitwise {

struct Completion {
  std::uint64_t id = 0;  // 0 for a posted store
  Time issued = 0;
  Time completed = 0;
  std::uint64_t value = 0;       // the first 8 bytes read, or an atomic's old value
  const Packet* last = nullptr;  // the packet that completed it; valid during the call
  SpanKey source_span = 0;       // for the time from issue to that packet's first mark
  // Of a response: the die crossing before its first mark, and the time after its last.
  std::span<const Mark> response_ends;
  OpStatus status = OpStatus::kOk;  // a failure has no value and no marks
  unsigned retries = 0;             // the most that any of its packets needed
};

// What one GPU runs. The GPU pulls operations when it has room, so a backlog is never stored. It reports
// events as soon as their time is known, which may be before that time.
class Workload {
 public:
  virtual ~Workload() = default;

  // When the next operation is, or was, issued; kNever if none is in sight. Only take(), complete() and
  // put_advanced() change it.
  virtual Time next_issue() const = 0;
  // One that was issued by `now`; or a kCompute, if the workload only wanted to be woken.
  virtual Operation take(Time now) = 0;
  // Whether its operations may differ in their traffic class.
  virtual bool mixes_classes() const { return false; }
  // A posted store completes in the workload of the same stream on its target.
  virtual void complete(const Completion& completion) = 0;
  // Payload of this stream has reached this GPU from another.
  virtual void delivered(Time time, unsigned bytes) = 0;
  // A packet that does not count as payload has been answered, and its operation has more.
  virtual void advanced(Time /*time*/, std::uint64_t /*id*/) {}
  // Then this, if it is of a put that signals.
  virtual void put_advanced(Time /*time*/, std::uint64_t /*id*/, unsigned /*bytes*/) {}
};

}  // namespace flitwise
