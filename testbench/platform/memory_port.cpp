#include "testbench/platform/memory_port.h"

#include <algorithm>

#include "models/kernel/kernel_time.h"

namespace flitwise {

MemoryPort::MemoryPort(const sc_core::sc_module_name& name, Fabric& fabric, GpuId gpu, std::uint64_t offset,
                       std::uint64_t bytes, Platform::Transport transport, unsigned* spare_threads)
    : sc_module(name),
      fabric_(&fabric),
      gpu_(gpu),
      offset_(offset),
      bytes_(bytes),
      caller_("caller", socket, transport, spare_threads,
              [this](tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay, bool needs_end) {
                auto& access = static_cast<Access&>(payload);
                access.needs_end = needs_end;
                answers_.notify(access, delay);
              }) {
  fabric.gpu(gpu).attach(*this);
  SC_HAS_PROCESS(MemoryPort);
  SC_METHOD(take_arrivals);
  sensitive << arrivals_.get_event();
  SC_METHOD(take_answers);
  sensitive << answers_.get_event();
}

void MemoryPort::describe(tlm::tlm_generic_payload& payload, tlm::tlm_command command, std::uint64_t offset,
                          std::span<std::byte> data) const {
  payload.set_command(command);
  payload.set_address(offset - offset_);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(data.data()));
  payload.set_data_length(data.size());
  payload.set_streaming_width(data.size());
}

std::size_t MemoryPort::debug(tlm::tlm_command command, std::uint64_t offset, std::span<std::byte> data) {
  tlm::tlm_generic_payload payload;
  describe(payload, command, offset, data);
  return socket->transport_dbg(payload);
}

bool MemoryPort::take(Time time, Packet* packet) {
  if (packet->address - offset_ >= bytes_) return false;
  Request& request = requests_[packet];
  request.packet = packet;
  arrivals_.notify(request, delay_until(time));
  return true;
}

std::uint64_t MemoryPort::line_of(const Packet& packet) const {
  return packet.address / fabric_->config().longest_line_bytes();
}

void MemoryPort::take_arrivals() {
  while (Request* const request = arrivals_.get_next_transaction()) {
    const Packet& packet = *request->packet;
    for (auto [entry, last] = latest_.equal_range(line_of(packet)); entry != last;) {
      const Packet& earlier = *entry->second->packet;
      if (overlap(earlier.address, earlier.bytes, packet.address, packet.bytes)) {
        entry->second->later.push_back(request);
        ++request->awaited;
      }
      const bool is_covered = packet.address <= earlier.address &&
                              earlier.address + earlier.bytes <= packet.address + packet.bytes;
      entry = is_covered ? latest_.erase(entry) : std::next(entry);
    }
    latest_.emplace(line_of(packet), request);
    if (request->awaited == 0) start(*request);
  }
}

void MemoryPort::start(Request& request) {
  Packet& packet = *request.packet;
  // A request without data is a repeat of one that has taken effect.
  if (!packet.flags.has_data) {
    finish(request);
  } else if (is_write(packet.kind)) {
    send(request, tlm::TLM_WRITE_COMMAND, packet.payload());
  } else {
    send(request, tlm::TLM_READ_COMMAND, {});
  }
}

void MemoryPort::send(Request& request, tlm::tlm_command command, std::span<const std::byte> data) {
  request.access.reset(new Access);
  Access& access = *request.access;
  access.set_mm(&access);
  access.acquire();
  access.request = &request;
  access.data.resize(request.packet->bytes);
  std::ranges::copy(data, access.data.begin());
  describe(access, command, request.packet->address, access.data);
  caller_.send(access);
}

void MemoryPort::take_answers() {
  while (Access* const access = answers_.get_next_transaction()) {
    if (access->needs_end) caller_.end(*access);
    Request& request = *access->request;
    Packet& packet = *request.packet;
    if (!access->is_response_ok()) {
      packet.status = OpStatus::kTargetError;
    } else if (is_read(packet.kind)) {
      std::ranges::copy(access->data, packet.payload().begin());
    } else if (access->is_read()) {
      std::uint64_t word = 0;
      std::ranges::copy(access->data, bytes_in(word, packet.bytes).begin());
      word = apply_atomic(packet, word);
      send(request, tlm::TLM_WRITE_COMMAND, bytes_in(word, packet.bytes));
      continue;
    }
    finish(request);
  }
}

void MemoryPort::finish(Request& request) {
  Packet* const packet = request.packet;
  const auto [first, last] = latest_.equal_range(line_of(*packet));
  const auto own = std::find_if(first, last, [&](const auto& entry) { return entry.second == &request; });
  if (own != last) latest_.erase(own);
  const std::vector<Request*> later = std::move(request.later);
  requests_.erase(packet);
  fabric_->gpu(gpu_).take_back(packet, kernel_now());
  fabric_->scheduler().wake();
  for (Request* const next : later) {
    if (--next->awaited == 0) start(*next);
  }
}

}  // namespace flitwise
