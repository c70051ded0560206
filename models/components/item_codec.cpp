#include "models/components/item_codec.h"

#include <fmt/format.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "models/base/check.h"

namespace flitwise {

namespace {

// More than the way through any one chip takes.
constexpr unsigned kMarksInAChip = 16;

}  // namespace

void check_access(OpKind kind, std::uint64_t address, std::uint64_t bytes, std::size_t data_bytes,
                  DataType type) {
  check(kind <= OpKind::kAtomicXor, "a component takes only loads, stores, gets, puts and atomics");
  check(bytes != 0, "an access has no bytes");
  if (data_bytes != 0 && data_bytes != bytes)
    throw CheckFailure(fmt::format("an access of {} B has {} B of data", bytes, data_bytes));
  check(!is_atomic(kind) || ((bytes == 4 || bytes == 8) && address % bytes == 0 && data_bytes == 0),
        "an atomic has 4 or 8 aligned bytes, and its operand in `value`");
  check(type == DataType::kNone || (kind == OpKind::kAtomicAdd && bytes_of(type) <= bytes),
        "only atomic_add takes a type, of whole elements");
}

ItemCodec::ItemCodec(const Settings& settings, unsigned vcs, SpanTable& spans)
    : format_(settings.packet),
      line_bytes_(settings.gpu.line_bytes()),
      vcs_(vcs),
      classes_(settings.routing.classes),
      outside_span_(spans.add({.stages = {{"outside"}}})),
      pool_(kMarksInAChip, line_bytes_) {}

Packet* ItemCodec::to_bundle(const PacketItem& item, Time arrival) {
  Packet* const bundle = pool_.take();
  bundle->flags.is_bundle = true;
  bundle->bundle = {.members = {}, .path_key = item.address};
  int wire_bytes = 0;
  for (const PacketItem& each : item.members) {
    check(each.members.empty() && each.dst == item.dst && each.vc == item.vc,
          "the members of a bundle are transactions, with its destination and channel");
    Packet* const member = to_packet(each, arrival);
    bundle->bundle.members.push(member);
    wire_bytes += member->wire_bytes;
    check(wire_bytes <= format_.longest_bytes(static_cast<int>(line_bytes_)),
          "a bundle is longer than packet.pack_bytes");
  }
  bundle->wire_bytes = static_cast<std::uint16_t>(wire_bytes);
  // Its members take over its marks, from the first on.
  bundle->stamp = arrival;
  bundle->mark(outside_span_, arrival);
  return bundle;
}

Packet* ItemCodec::to_packet(const PacketItem& item, Time arrival) {
  if (item.vc >= vcs_)
    throw CheckFailure(
        fmt::format("a packet is on channel {}, and routing.virtual_channels is {}", item.vc, vcs_));
  check(item.src < kMaxGpus && item.dst < kMaxGpus,
        "a packet names a GPU beyond the most that a fabric can have");
  check(item.traffic_class < classes_, "a packet has a traffic class beyond link.classes");
  Packet* packet = nullptr;
  if (item.poisoned) {
    check(static_cast<int>(item.wire_bytes) <= format_.longest_bytes(static_cast<int>(line_bytes_)),
          "a poisoned packet is longer than any other");
    packet = pool_.take();
    packet->stamp = arrival;
    packet->address = item.address;
    packet->wire_bytes = static_cast<std::uint16_t>(item.wire_bytes);
    packet->flags = {.travels_alone = true, .poisoned = true};
  } else if (item.members.empty()) {
    check_access(item.kind, item.address, item.bytes, item.data.size(), item.type);
    if ((item.address % line_bytes_) + item.bytes > line_bytes_)
      throw CheckFailure(
          fmt::format("a packet of {} B at {:#x} crosses a multiple of the longest payload, {} B", item.bytes,
                      item.address, line_bytes_));
    packet = pool_.take();
    packet->stamp = arrival;
    packet->address = item.address;
    packet->bytes = static_cast<std::uint16_t>(item.bytes);
    packet->wire_bytes =
        static_cast<std::uint16_t>(item.is_response() ? format_.response_bytes(item.kind, packet->bytes)
                                                      : format_.request_bytes(item.kind, packet->bytes));
    packet->kind = item.kind;
    packet->flags.has_bytes = is_read(item.kind) || !item.data.empty();
    packet->flags.has_data = packet->flags.has_bytes || is_atomic(item.kind);
    packet->flags.via_fabric = true;
    packet->status = item.status;
    packet->type = item.type;
    packet->op = item.id;
    packet->tag = item.tag;
    packet->operands.value = item.value;
    packet->operands.compare = item.compare;
    if (packet->flags.has_bytes) std::ranges::fill(packet->payload(), std::byte{});
    if (!item.data.empty()) std::ranges::copy(std::as_bytes(std::span(item.data)), packet->payload().begin());
  } else {
    packet = to_bundle(item, arrival);
  }
  packet->src = item.src;
  packet->dst = item.dst;
  packet->vc = item.vc;
  packet->traffic_class = item.traffic_class;
  packet->flits = static_cast<std::uint16_t>(format_.flits(packet->wire_bytes));
  return packet;
}

PacketItem ItemCodec::to_item(Packet* packet, Time now, bool served) {
  PacketItem item{.kind = packet->kind,
                  .src = packet->src,
                  .dst = packet->dst,
                  .vc = packet->vc,
                  .traffic_class = packet->traffic_class,
                  .address = packet->address,
                  .bytes = packet->bytes,
                  .type = packet->type,
                  .status = packet->status,
                  .id = packet->op,
                  .tag = packet->tag,
                  .poisoned = packet->flags.poisoned,
                  .time = now,
                  .wire_bytes = packet->wire_bytes,
                  .flits = packet->flits};
  if (packet->flags.is_bundle) {
    item.address = packet->bundle.path_key;
    while (!packet->bundle.members.empty())
      item.members.push_back(to_item(packet->bundle.members.pop(), now));
  } else if (is_atomic(packet->kind)) {
    item.value = packet->operands.value;
    item.compare = packet->operands.compare;
  } else if (packet->flags.has_bytes && is_read(packet->kind) == (packet->is_response() || served)) {
    item.data.resize(packet->bytes);
    std::ranges::copy(packet->payload(), std::as_writable_bytes(std::span(item.data)).begin());
  }
  pool_.give_back(packet);
  return item;
}

Frame ItemCodec::to_frame(const FrameItem& item, bool with_packets) {
  check(item.slots <= UINT16_MAX && item.further_frames <= UINT16_MAX,
        "a frame or a packet has over 65,535 slots");
  Frame frame{.body = {.slots = static_cast<std::uint16_t>(item.slots),
                       .further_frames = static_cast<std::uint16_t>(item.further_frames),
                       .serial = item.serial},
              .sequence = item.sequence,
              .replayed = item.replayed,
              .rest_follows = item.rest_follows,
              .head = item.head_time.value_or(item.time),
              .end = item.time};
  if (!with_packets) return frame;
  for (Packet** tail = &frame.body.packets; const PacketItem& packet : item.packets) {
    *tail = to_packet(packet, std::min(frame.head, frame.end));
    tail = &(*tail)->next;
  }
  return frame;
}

void ItemCodec::give_back(Packet* chain) {
  while (chain != nullptr) {
    Packet* const packet = std::exchange(chain, chain->next);
    while (packet->flags.is_bundle && !packet->bundle.members.empty())
      pool_.give_back(packet->bundle.members.pop());
    pool_.give_back(packet);
  }
}

}  // namespace flitwise
