#pragma once

#include <algorithm>
#include <array>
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

  // Whether an operation has to wait behind one of these: of its own class, or one that it overlaps.
  bool holds_up(const Operation& op) const {
    return !queues_[op.traffic_class].entries.empty() ||
           std::ranges::any_of(queues_, [&](const Queue& queue) { return overlaps(queue, op); });
  }
  // Whether the class has an operation, and nothing that its first one overlaps is still ahead of it.
  bool is_free(TrafficClass traffic_class) const {
    const Queue& own = queues_[traffic_class];
    if (own.entries.empty()) return false;
    for (std::size_t other = 0; other < queues_.size(); ++other) {
      if (queues_[other].popped < own.entries.front().after.at(other)) return false;
    }
    return true;
  }
  const Operation& front(TrafficClass traffic_class) const {
    return queues_[traffic_class].entries.front().op;
  }

  void push(const Operation& op) {
    Entry entry{op};
    for (std::size_t other = 0; other < queues_.size(); ++other) {
      const Queue& queue = queues_[other];
      if (other != op.traffic_class && overlaps(queue, op))
        entry.after.at(other) = queue.popped + queue.entries.size();
    }
    Queue& queue = queues_[op.traffic_class];
    queue.entries.push(entry);
    queue.longest = std::max(queue.longest, op.bytes);
    for (const GpuId place : {place_of(op), kAll}) ++queue.ranges[{place, op.address, op.bytes}];
  }
  Operation pop(TrafficClass traffic_class) {
    Queue& queue = queues_[traffic_class];
    const Operation op = queue.entries.pop().op;
    ++queue.popped;
    if (queue.entries.empty()) queue.longest = 0;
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
  struct Entry {
    Operation op;
    std::array<std::uint32_t, kMaxClasses> after{};  // by class: so many must have been popped
  };
  struct Queue {
    Ring<Entry> entries;
    std::uint32_t popped = 0;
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

  // Only addresses count where one of the two is for a group.
  static bool overlaps(const Queue& queue, const Operation& op) {
    return overlaps(queue, kGroups, op) || overlaps(queue, is_for_group(op.kind) ? kAll : op.dst, op);
  }

  std::vector<Queue> queues_;
};

}  // namespace flitwise
