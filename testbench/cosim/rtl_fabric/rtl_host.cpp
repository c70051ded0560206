#include "testbench/cosim/rtl_fabric/rtl_host.h"

#include <fmt/format.h>

#include "testbench/cosim/benches/wire_format.h"

namespace flitwise {
namespace {

// A wait takes as long as the endpoint would to read its own memory: from its issue to the memory, and back.
constexpr Cycle kToMemoryCycles = 13;
constexpr Cycle kFromMemoryCycles = 12;

void require_rtl_operation(const Operation& op, GpuId gpu) {
  const char* const lacking = is_for_group(op.kind)        ? "multicast or reduction"
                              : op.type != DataType::kNone ? "atomics on floating-point numbers"
                              : op.flags.via_fabric && op.dst == gpu
                                  ? "way from a GPU through the switch to itself"
                                  : nullptr;
  if (lacking != nullptr) throw InputError(fmt::format("the RTL has no {}", lacking));
}

}  // namespace

RtlHost::RtlHost(GpuId gpu, const RtlInstance& endpoint, std::deque<ShadowMemory>& memories, Random random)
    : gpu_(gpu),
      memories_(&memories),
      random_(random),
      op_valid_(endpoint["op_valid_i"]),
      op_ready_(endpoint["op_ready_o"]),
      op_id_(endpoint["op_id_i"]),
      op_dst_(endpoint["op_dst_i"]),
      op_kind_(endpoint["op_kind_i"]),
      op_address_(endpoint["op_address_i"]),
      op_bytes_(endpoint["op_bytes_i"]),
      op_data_(endpoint["op_data_i"]),
      done_valid_(endpoint["done_valid_o"]),
      done_id_(endpoint["done_id_o"]),
      done_data_(endpoint["done_data_o"]),
      served_valid_(endpoint["served_valid_o"]),
      served_src_(endpoint["served_src_o"]),
      served_serial_(endpoint["served_serial_o"]) {}

void RtlHost::stop() {
  streams_.clear();
  waits_.clear();
  engines_ = {};
}

// Returns whether the stream has moved on.
bool RtlHost::admit_from(std::size_t index, Cycle cycle) {
  Stream& stream = streams_[index];
  if (!stream.staged) {
    if (stream.workload->next_issue() > Clock().edge(cycle)) return false;
    stream.staged = stream.workload->take(Clock().edge(cycle));
    require_rtl_operation(*stream.staged, gpu_);
  }
  const Operation& op = *stream.staged;
  const bool is_copy = uses_copy_engine(op.kind);
  const std::shared_ptr<Running>& other = engines_.at(is_copy ? 0 : 1);
  if (engines_.at(is_copy ? 1 : 0) || (other && other->op.dst == op.dst &&
                                       overlap(other->op.address + other->cut_bytes,
                                               other->op.bytes - other->cut_bytes, op.address, op.bytes)))
    return false;
  if (op.kind == OpKind::kWait) {
    waits_.push_back({op, index});
  } else {
    engines_.at(is_copy ? 1 : 0) = std::make_shared<Running>(Running{op, index});
  }
  stream.staged.reset();
  return true;
}

void RtlHost::cut(std::shared_ptr<Running>& engine) {
  const Operation& op = engine->op;
  const std::uint64_t line = op_data_.width / 8;
  const std::uint64_t address = op.address + engine->cut_bytes;
  LineAccess access{
      .dst = op.dst,
      .kind = op.kind,
      .address = memories_->at(op.dst).place_of(address, op.flags.has_data),
      .bytes = static_cast<unsigned>(std::min(op.bytes - engine->cut_bytes, line - (address % line)))};
  const auto append = [&](std::uint64_t word) {
    for (std::uint64_t i = engine->cut_bytes; i < engine->cut_bytes + access.bytes; ++i)
      access.payload.push_back(
          static_cast<std::uint8_t>(op.flags.has_data ? word >> (8 * (i % 8)) : random_()));
  };
  if (!is_read(op.kind)) append(op.value);
  if (op.kind == OpKind::kAtomicCas) append(op.compare);
  const std::uint64_t offset = std::exchange(engine->cut_bytes, engine->cut_bytes + access.bytes);
  send({{std::move(access)}, 0, engine, offset});
  if (engine->cut_bytes == op.bytes) engine.reset();
}

void RtlHost::send(InFlight packet) {
  const LineAccess& access = packet.open.access;
  const auto id = static_cast<std::size_t>(
      std::ranges::find(in_flight_, false, &std::optional<InFlight>::has_value) - in_flight_.begin());
  op_valid_.put(1);
  op_id_.put(id);
  op_dst_.put(access.dst);
  op_kind_.put(static_cast<Word>(access.kind));
  op_address_.put(access.address);
  op_bytes_.put(access.bytes);
  std::ranges::copy(access.payload, op_data_.span().begin());
  packet.serial = static_cast<std::uint32_t>(packets++);
  ids_[packet.serial] = id;
  in_flight_.resize(std::max(in_flight_.size(), id + 1));
  in_flight_[id] = std::move(packet);
}

void RtlHost::drive(Cycle cycle) {
  op_valid_.put(0);
  for (std::size_t passed = 0, index = next_stream_; passed < streams_.size();
       index = (index + 1) % streams_.size()) {
    passed = admit_from(index, cycle) ? 0 : passed + 1;
    if (passed == 0) next_stream_ = (index + 1) % streams_.size();
  }
  end_waits(cycle);
  if (op_ready_.get() == 0) return;
  if (!to_read_.empty()) {
    const auto neighbour = static_cast<GpuId>((gpu_ + 1) % memories_->size());
    send({{{neighbour, OpKind::kLoad, to_read_.front(), op_data_.width / 8}}, 0, nullptr});
    return to_read_.pop_front();
  }
  if (engines_.at(1 - last_engine_)) last_engine_ = 1 - last_engine_;
  if (engines_.at(last_engine_)) cut(engines_.at(last_engine_));
}

void RtlHost::complete(const Running& running, Cycle cycle) const {
  const Packet unmarked;
  streams_[running.stream].workload->complete({.id = running.op.id,
                                               .issued = running.op.issued,
                                               .completed = Clock().edge(cycle),
                                               .value = running.value,
                                               .last = &unmarked,
                                               .response_ends = {}});
}

void RtlHost::end_waits(Cycle cycle) {
  std::erase_if(waits_, [&](Running wait) {
    wait.value = memories_->at(gpu_).read(wait.op.address, wait.op.bytes);
    if (wait.value < wait.op.value) return false;
    complete(wait, std::max(cycle - 1, Clock().ceil(wait.op.issued) + kToMemoryCycles) + kFromMemoryCycles);
    return true;
  });
}

void RtlHost::finish(Cycle cycle) {
  const std::size_t id = done_id_.get();
  if (id >= in_flight_.size() || !in_flight_[id])
    throw CheckFailure(
        fmt::format("gpu{}, cycle {}: an operation has completed that was not under way", gpu_, cycle));
  const InFlight packet = *std::exchange(in_flight_[id], {});
  ids_.erase(packet.serial);
  const LineAccess& access = packet.open.access;
  if (const char* const fault = packet.open.fault_of(done_data_.span())) {
    const std::string what = packet.running ? fmt::format("a {} at {:#x}", name_of(access.kind),
                                                          packet.running->op.address + packet.offset)
                                            : "the reading back of a line";
    throw CheckFailure(fmt::format("gpu{}, cycle {}: {} of gpu{} {}", gpu_, cycle, what, access.dst, fault));
  }
  if (!packet.running) bytes_read_back += access.bytes;
  if (streams_.empty()) return;
  Running& running = *packet.running;
  if (packet.offset < sizeof(Word) && !is_write(access.kind))
    running.value |= PacketField{0, std::min<unsigned>(sizeof(Word), access.bytes)}.of(done_data_.span())
                     << (8 * packet.offset);
  if ((running.done_bytes += access.bytes) != running.op.bytes) return;
  on_done({running.op, running.stream == 0, access.bytes == running.op.bytes, packet.stamps});
  complete(running, cycle);
}

// A request that its source no longer waits for is a late copy, and must change nothing.
void RtlHost::serve(Cycle cycle, RtlHost& source) {
  const auto id = source.ids_.find(static_cast<std::uint32_t>(served_serial_.get()));
  OpenAccess* const open = id == source.ids_.end() ? nullptr : &source.in_flight_[id->second]->open;
  repeats_served += open == nullptr || !open->answers.empty() ? 1 : 0;
  if (open == nullptr) return;
  if (open->access.dst != gpu_)
    throw CheckFailure(
        fmt::format("gpu{}, cycle {}: it serves a request for gpu{}", gpu_, cycle, open->access.dst));
  memories_->at(gpu_).serve(*open);
}

bool RtlHost::look(Cycle cycle, std::deque<RtlHost>& all) {
  if (served_valid_.get() != 0) serve(cycle, all[served_src_.get() % all.size()]);
  if (done_valid_.get() != 0) finish(cycle);
  return done_valid_.get() != 0;
}

void RtlHost::stamp(std::uint32_t serial, std::size_t index, Cycle cycle) {
  if (const auto id = ids_.find(serial); id != ids_.end()) in_flight_[id->second]->stamps.at(index) = cycle;
}

}  // namespace flitwise
