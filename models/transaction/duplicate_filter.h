#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "models/protocol/packet.h"

namespace flitwise {

// A target's memory of the last write or atomic under each tag of each source, which bounds its size. A
// source uses a tag again only once it has done with the old request, so a lower serial number is a late
// copy.
class DuplicateFilter {
 public:
  // Whether the source is known to have failed a request. It is then made harmless, as it may have been
  // overtaken by a later access to the same bytes.
  bool is_abandoned(Packet& request) {
    if (request.given_up != 0) given_up_[request.src] = std::max(given_up_[request.src], request.given_up);
    const auto known = given_up_.find(request.src);
    if (known == given_up_.end() || static_cast<std::int32_t>(request.serial - known->second) > 0)
      return false;
    request.flags.has_data = request.flags.signals = false;
    return true;
  }

  // Whether a request is new. If not, it is made harmless: it gets the old result and will change no memory.
  bool admit(Packet& request) {
    const auto [entry, is_first] = last_.try_emplace(key_of(request), Last{.serial = request.serial});
    Last& last = entry->second;
    if (is_first || static_cast<std::int32_t>(request.serial - last.serial) > 0) {
      last.serial = request.serial;
      return true;
    }
    request.flags.has_data = request.flags.signals = false;
    request.operands.value = last.result;
    return false;
  }
  // After a new request has been served.
  void remember(const Packet& served) { last_.at(key_of(served)).result = served.operands.value; }

 private:
  struct Last {
    std::uint32_t serial = 0;
    std::uint64_t result = 0;
  };

  static std::uint64_t key_of(const Packet& request) {
    return (std::uint64_t{request.src} << 32) | request.tag;
  }

  boost::unordered_flat_map<std::uint64_t, Last> last_;
  boost::unordered_flat_map<GpuId, std::uint32_t> given_up_;  // by source
};

}  // namespace flitwise
