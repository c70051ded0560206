#pragma once

#include <flitwise/component.h>
#include <cstdint>
#include <set>
#include <tuple>

#include "models/base/check.h"

namespace flitwise {

// Requests that await their answers. Within a fabric a layer trusts that every answer is to a request of its
// own.
class RequestLedger {
 public:
  // `peer` is the GPU at the other end.
  void add(const PacketItem& request, GpuId peer) { open_.insert(key_of(request, peer)); }
  void settle(const PacketItem& answer, GpuId peer) {
    const auto found = open_.find(key_of(answer, peer));
    check(
        found != open_.end(),
        "was sent an answer whose id, tag, kind, address, size or GPUs are those of no request that is open");
    open_.erase(found);
  }

 private:
  using Key = std::tuple<std::uint32_t, std::uint32_t, OpKind, std::uint64_t, unsigned, GpuId>;

  static Key key_of(const PacketItem& item, GpuId peer) {
    return {item.id, item.tag, item.kind, item.address, item.bytes, peer};
  }

  std::multiset<Key> open_;
};

}  // namespace flitwise
