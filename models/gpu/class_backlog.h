#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "models/base/ring.h"
#include "models/protocol/operation.h"

namespace flitwise {

// The operations of one workload that wait for their engine, in a queue for each traffic class, so that one
// class does not hold up the others.
class ClassBacklog {
 public:
  explicit ClassBacklog(unsigned classes) : queues_(classes) {}

  bool holds(TrafficClass traffic_class) const { return !queues_[traffic_class].ops.empty(); }
  const Operation& front(TrafficClass traffic_class) const { return queues_[traffic_class].ops.front(); }

  // Whether it has to stay behind an operation of another class. Only addresses count where one is for a
  // group.
  bool conflicts(const Operation& op) const {
    for (TrafficClass other = 0; const Queue& queue : queues_) {
      if (other++ == op.traffic_class || queue.ops.empty()) continue;
      const auto ranges_of = [&](GpuId dst) { return overlaps(queue, dst, op); };
      if (ranges_of(kGroups) || ranges_of(is_for_group(op.kind) ? kAll : op.dst)) return true;
    }
    return false;
  }

  void push(const Operation& op) {
    Queue& queue = queues_[op.traffic_class];
    queue.ops.push(op);
    queue.longest = std::max(queue.longest, op.bytes);
    for (const GpuId place : {place_of(op), kAll}) ++queue.ranges[{place, op.address, op.bytes}];
  }
  Operation pop(TrafficClass traffic_class) {
    Queue& queue = queues_[traffic_class];
    const Operation op = queue.ops.pop();
    if (queue.ops.empty()) queue.longest = 0;
    for (const GpuId place : {place_of(op), kAll}) {
      if (const auto range = queue.ranges.find({place, op.address, op.bytes}); --range->second == 0)
        queue.ranges.erase(range);
    }
    return op;
  }

 private:
  static constexpr GpuId kGroups = kMaxGpus;
  static constexpr GpuId kAll = kMaxGpus + 1;

  struct Range {
    GpuId place;
    std::uint64_t address;
    std::uint64_t bytes;
    auto operator<=>(const Range&) const = default;
  };
  struct Queue {
    Ring<Operation> ops;
    std::map<Range, std::uint32_t> ranges;  // and how many have each
    std::uint64_t longest = 0;
  };

  static GpuId place_of(const Operation& op) { return is_for_group(op.kind) ? kGroups : op.dst; }
  static bool overlaps(const Queue& queue, GpuId place, const Operation& op) {
    const auto first = queue.ranges.lower_bound({place, op.address - std::min(op.address, queue.longest), 0});
    const auto end = queue.ranges.lower_bound({place, op.address + op.bytes, 0});
    return std::any_of(first, end, [&](const auto& each) {
      return overlap(each.first.address, each.first.bytes, op.address, op.bytes);
    });
  }

  std::vector<Queue> queues_;
};

}  // namespace flitwise
