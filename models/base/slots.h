#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace flitwise {

// A table whose entries are taken and given back by index. It grows to its greatest use, and take() may move
// the entries.
template <class T>
class Slots {
 public:
  std::uint32_t take(const T& item) {
    if (free_.empty()) [[unlikely]] {
      return append(item);
    }
    const std::uint32_t index = free_.back();
    free_.pop_back();
    items_[index] = item;
    return index;
  }
  void give_back(std::uint32_t index) { free_.push_back(index); }

  T& operator[](std::uint32_t index) { return items_[index]; }
  const T& operator[](std::uint32_t index) const { return items_[index]; }
  std::size_t in_use() const { return items_.size() - free_.size(); }

 private:
  [[gnu::noinline]] std::uint32_t append(const T& item) {
    items_.push_back(item);
    return static_cast<std::uint32_t>(items_.size() - 1);
  }

  std::vector<T> items_;
  std::vector<std::uint32_t> free_;
};

}  // namespace flitwise
