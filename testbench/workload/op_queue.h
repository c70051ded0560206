#pragma once

#include <queue>

#include "models/protocol/operation.h"

namespace flitwise {

// Operations by their time of issue, and then in the order in which they came.
class OpQueue {
 public:
  Time next_issue() const { return heap_.empty() ? kNever : heap_.top().op.issued; }
  std::size_t size() const { return heap_.size(); }
  void push(const Operation& op) { heap_.push({op, count_++}); }
  Operation pop() {
    const Operation op = heap_.top().op;
    heap_.pop();
    return op;
  }

 private:
  struct Entry {
    Operation op;
    std::uint64_t serial;
    bool operator<(const Entry& other) const {
      return std::pair(op.issued, serial) > std::pair(other.op.issued, other.serial);
    }
  };

  std::priority_queue<Entry> heap_;
  std::uint64_t count_ = 0;
};

}  // namespace flitwise
