#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "models/base/preload.h"

namespace flitwise {

// A FIFO that grows to its greatest use and then allocates no more.
template <class T>
class Ring {
 public:
  bool empty() const { return head_ == tail_; }
  std::uint32_t size() const { return tail_ - head_; }

  T& operator[](std::uint32_t age) { return items_[(head_ + age) & mask_]; }
  const T& operator[](std::uint32_t age) const { return items_[(head_ + age) & mask_]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }
  T& back() { return (*this)[size() - 1]; }

  // Both ends of so many places. Where more lie between, the host fetches ahead by itself.
  void preload_items(std::uint32_t most) const {
    if (!empty()) preload_ends(head_, std::min(most, size()));
  }
  void preload_room(std::uint32_t count) const {
    if (capacity() != 0) preload_ends(tail_, count);
  }

  void push(const T& item) {
    if (size() == capacity()) [[unlikely]] {
      return grow_and_push(item);
    }
    items_[tail_++ & mask_] = item;
  }
  // For a large item: it is made in its place.
  template <class Make>
  void push_made(Make make) {
    if (size() == capacity()) [[unlikely]] {
      grow();
    }
    new (&items_[tail_++ & mask_]) T(make());
  }
  T pop() { return items_[head_++ & mask_]; }
  // Until `take` refuses one. It may not touch the ring.
  template <class Take>
  [[gnu::always_inline]] void pop_while(Take take) {
    const T* const items = items_.get();
    std::uint32_t head = head_;
    for (const std::uint32_t tail = tail_, mask = mask_; head != tail && take(items[head & mask]);) ++head;
    head_ = head;
  }
  void drop(std::uint32_t count) { head_ += count; }

 private:
  using Storage = T[];  // NOLINT(modernize-avoid-c-arrays): a vector would double the ring's own size

  std::uint32_t capacity() const { return mask_ + 1; }
  void preload_ends(std::uint32_t first, std::uint32_t count) const {
    preload(&items_[first & mask_]);
    preload(&items_[(first + count - 1) & mask_]);
  }

  // Nothing of the caller's outlives this call, so a push saves no registers for it.
  [[gnu::cold, gnu::noinline]] void grow_and_push(T item) {
    grow();
    items_[tail_++ & mask_] = item;
  }
  [[gnu::noinline]] void grow() {
    const std::uint32_t count = size();
    const std::uint32_t places = std::max(4U, 2 * capacity());
    auto items = std::make_unique<Storage>(places);
    for (std::uint32_t i = 0; i < count; ++i) items[i] = (*this)[i];
    items_ = std::move(items);
    mask_ = places - 1;
    head_ = 0;
    tail_ = count;
  }

  std::unique_ptr<Storage> items_;
  std::uint32_t head_ = 0;
  std::uint32_t tail_ = 0;
  std::uint32_t mask_ = ~0U;
};

}  // namespace flitwise
