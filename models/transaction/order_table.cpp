#include "models/transaction/order_table.h"

#include <algorithm>
#include <bit>

#include "models/base/random.h"

namespace flitwise {
namespace {

constexpr unsigned kMostChains = 4096;

}  // namespace

OrderTable::OrderTable(unsigned tags, unsigned line_bytes, Scope scope)
    : youngest_(std::min(kMostChains, std::bit_ceil(tags)), kNone),
      line_shift_(std::countr_zero(line_bytes)),
      scope_(scope) {}

std::uint32_t& OrderTable::youngest(const Entry& entry) {
  const bool is_remote = scope_.reach.is_remote(entry.dst);
  const int shift = is_remote ? std::countr_zero(scope_.reach.nic_packet_bytes) : line_shift_;
  return youngest_[((scope_.groups && !is_remote ? 0 : mix(entry.dst)) + (entry.address >> shift)) &
                   (youngest_.size() - 1)];
}

// Queues the packet behind the youngest of the older requests that it overlaps, if there is one.
bool OrderTable::hold(Packet* packet) {
  Entry& own = entries_[packet->tag];
  own.is_held = true;
  for (std::uint32_t tag = own.older; tag != kNone; tag = entries_[tag].older) {
    Entry& older = entries_[tag];
    const bool may_pass =
        older.dst == own.dst && (older.is_held || older.traffic_class != own.traffic_class ||
                                 (scope_.unicast && !(older.is_local && own.is_local)));
    if ((may_pass || older.is_for_group || own.is_for_group) &&
        overlap(older.address, older.bytes, packet->address, packet->bytes)) {
      older.held.push(packet);
      return true;
    }
  }
  own.is_held = false;
  return false;
}

bool OrderTable::enter(Packet* packet) {
  Entry entry{.address = packet->address,
              .dst = packet->dst,
              .bytes = packet->bytes,
              .is_for_group = is_for_group(packet->kind),
              .is_local = packet->is_local(),
              .traffic_class = packet->traffic_class};
  std::uint32_t& chain = youngest(entry);
  entry.older = chain;
  packet->tag = entries_.take(entry);
  if (chain != kNone) entries_[chain].younger = packet->tag;
  chain = packet->tag;
  return !hold(packet);
}

void OrderTable::leave(std::uint32_t tag, Fifo<Packet>& released) {
  Entry& entry = entries_[tag];
  if (entry.older != kNone) entries_[entry.older].younger = entry.younger;
  (entry.younger == kNone ? youngest(entry) : entries_[entry.younger].older) = entry.older;
  while (!entry.held.empty()) {
    Packet* const packet = entry.held.pop();
    if (!hold(packet)) released.push(packet);
  }
  entries_.give_back(tag);
}

}  // namespace flitwise
