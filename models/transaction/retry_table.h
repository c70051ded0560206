#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/protocol/packet.h"

namespace flitwise {

// A source's copy of each request that is out, by tag, for a fabric that may lose packets.
class RetryTable {
 public:
  // Keeps a copy of a request that leaves for the first time, and gives it its serial number.
  void add(Packet& request) {
    if (request.tag >= entries_.size()) entries_.resize(request.tag + 1);
    request.serial = ++serial_;
    Entry& entry = entries_[request.tag];
    entry.request = request;
    entry.is_out = true;
    if (request.flags.has_bytes) entry.payload.assign(request.payload().begin(), request.payload().end());
  }
  void remove(std::uint32_t tag) { entries_[tag].is_out = false; }

  bool is_out(std::uint32_t tag, std::uint32_t serial) const {
    return entries_[tag].is_out && entries_[tag].request.serial == serial;
  }
  template <class Visit>
  void for_each_out(Visit visit) const {
    for (const Entry& entry : entries_) {
      if (entry.is_out) visit(entry.request);
    }
  }
  std::uint32_t last_serial() const { return serial_; }

  // As it first left; `retries` is the caller's to count.
  Packet& request(std::uint32_t tag) { return entries_[tag].request; }

  void restore(std::uint32_t tag, Packet& packet) const {
    packet = entries_[tag].request;
    if (packet.flags.has_bytes) std::ranges::copy(entries_[tag].payload, packet.payload().begin());
  }

 private:
  struct Entry {
    Packet request;
    bool is_out = false;
    std::vector<std::byte> payload;
  };

  std::vector<Entry> entries_;
  std::uint32_t serial_ = 0;
};

}  // namespace flitwise
