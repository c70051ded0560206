#include "testbench/cosim/benches/accesses.h"

#include "models/gpu/memory_unit.h"
#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {

Bytes LineAccess::apply(MemoryContents& memory) const {
  if (is_write(kind)) {
    memory.write(address, std::as_bytes(std::span(payload)));
    return {};
  }
  Bytes old(bytes);
  memory.read(address, std::as_writable_bytes(std::span(old)));
  if (is_read(kind)) return old;
  const PacketField word{0, bytes};
  Packet packet;
  packet.kind = kind;
  packet.bytes = static_cast<std::uint16_t>(bytes);
  packet.operands.value = word.of(payload);
  if (kind == OpKind::kAtomicCas) packet.operands.compare = PacketField{bytes, bytes}.of(payload);
  memory.fill(address, bytes, apply_atomic(packet, word.of(old)));
  return old;
}

void OpenAccess::serve(MemoryContents& memory) {
  if (answers.empty() || is_read(access.kind)) answers.push_back(access.apply(memory));
}

const char* OpenAccess::fault_of(std::span<const std::uint8_t> data) const {
  if (answers.empty()) return "was answered before it reached the memory";
  const auto is_given = [&](const Bytes& answer) {
    return std::ranges::equal(data.first(answer.size()), answer);
  };
  return std::ranges::any_of(answers, is_given) ? nullptr
                                                : "returned other bytes than its memory should hold";
}

LineAccess draw_access(Bench& bench, const MemoryContents& memory) {
  Random& random = bench.random;
  const unsigned line = bench.size(3);
  const OpKind last = random.chance(0.5) ? OpKind::kPut : OpKind::kAtomicXor;
  LineAccess access{.dst = static_cast<GpuId>(random.below(bench.size(1))),
                    .kind = static_cast<OpKind>(bench.between(0, static_cast<unsigned>(last)))};
  const auto offset = static_cast<unsigned>(random.chance(0.3) ? 0 : random.below(line));
  access.bytes = is_atomic(access.kind) ? 4U << random.below(2) : line - offset;
  if (!is_atomic(access.kind) && random.chance(0.7)) access.bytes = bench.between(1, access.bytes);
  access.address = (bench.number(index_bits(bench.size(2))) % bench.size(2) * line) + offset;
  if (is_atomic(access.kind)) access.address -= offset % access.bytes;
  if (is_read(access.kind)) return access;
  access.payload.resize(access.kind == OpKind::kAtomicCas ? 2 * access.bytes : access.bytes);
  for (std::uint8_t& byte : access.payload) byte = static_cast<std::uint8_t>(random());
  if (access.kind == OpKind::kAtomicCas && random.chance(0.7))
    PacketField{access.bytes, access.bytes}.put(access.payload, memory.read(access.address, access.bytes));
  return access;
}

std::optional<LineAccess> LineSweep::next() {
  constexpr unsigned kBytes = 4;
  if (done_ == accesses()) return std::nullopt;
  const std::uint64_t line = done_ % bench_->size(2);
  LineAccess access{.dst = static_cast<GpuId>(line % bench_->size(1)),
                    .kind = done_++ == line ? OpKind::kStore : OpKind::kLoad,
                    .address = line * bench_->size(3),
                    .bytes = kBytes};
  if (access.kind == OpKind::kStore) access.payload.resize(kBytes);
  for (std::uint8_t& byte : access.payload) byte = static_cast<std::uint8_t>(bench_->random());
  return access;
}

void OperationPins::put_payload(RtlSignal& data, const Bytes& payload) {
  Bytes bytes = payload;
  while (bytes.size() < size(3)) bytes.push_back(static_cast<std::uint8_t>(noise()()));
  data.put_bytes(bytes);
}

void OperationPins::offer(const LineAccess* access, Word id) {
  op_valid.put(access != nullptr);
  if (access == nullptr) {
    for (RtlSignal* signal : {&id_, &dst_, &kind_, &address_, &bytes_, &data_}) signal->put(noise()());
    return;
  }
  id_.put(id);
  dst_.put(access->dst);
  kind_.put(static_cast<Word>(access->kind));
  address_.put(access->address);
  bytes_.put(access->bytes);
  put_payload(data_, access->payload);
}

}  // namespace flitwise
