#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "models/base/slots.h"
#include "models/protocol/operation.h"

namespace flitwise {

// The slices that a GPU's kernels have handed to its NIC. They start in turn, as earlier ones drain, so that
// they neither end all at once nor take all of the copy engine's contexts.
class ProxyQueue {
 public:
  using Counter = std::shared_ptr<std::uint64_t>;  // of the bytes that have arrived

  struct Start {
    Operation put;
    std::uint32_t number;
  };

  // `data` is empty unless real bytes move.
  void push(Operation put, std::vector<std::byte> data, const Counter& counter) {
    const std::uint32_t number = puts_.take({put.bytes, {}, counter});
    put.data = (puts_[number].data = std::move(data)).data();
    waiting_.push_back({put, number});
  }
  std::optional<Start> next() {
    constexpr std::uint64_t kMostBytes = 2 << 20;  // several round trips of 800 Gb/s
    constexpr std::size_t kMostPuts = 96;
    if (waiting_.empty() || unanswered_ >= kMostBytes || puts_.in_use() - waiting_.size() >= kMostPuts)
      return std::nullopt;
    const Start start = waiting_.front();
    waiting_.pop_front();
    unanswered_ += start.put.bytes;
    return start;
  }
  void answer(std::uint32_t number, std::uint64_t bytes) {
    puts_[number].unanswered -= bytes;
    *puts_[number].counter += bytes;
    unanswered_ -= bytes;
  }
  void end(std::uint32_t number) {
    answer(number, puts_[number].unanswered);
    puts_.give_back(number);
  }
  bool is_idle() const { return puts_.in_use() == 0; }

 private:
  struct Put {
    std::uint64_t unanswered;  // bytes
    std::vector<std::byte> data;
    Counter counter;
  };

  Slots<Put> puts_;
  std::deque<Start> waiting_;
  std::uint64_t unanswered_ = 0;
};

}  // namespace flitwise
