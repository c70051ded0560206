#pragma once

#include <flitwise/platform.h>
#include <tlm_utils/peq_with_get.h>

#include <map>
#include <memory>
#include <unordered_map>

#include "models/fabric/fabric.h"
#include "models/interfaces/external_memory.h"
#include "testbench/platform/memory_caller.h"

namespace flitwise {

// Serves the requests for part of a GPU's memory by a memory model. Requests run side by side unless they
// overlap, and then in the order of arrival. An atomic is a read and a write.
class MemoryPort final : public sc_core::sc_module, private ExternalMemory {
 public:
  MemoryPort(const sc_core::sc_module_name& name, Fabric& fabric, GpuId gpu, std::uint64_t offset,
             std::uint64_t bytes, Platform::Transport transport, unsigned* spare_threads);

  // Of its range, as offsets in the GPU's memory.
  std::uint64_t begin() const { return offset_; }
  std::uint64_t end() const { return offset_ + bytes_; }
  // Within that range. Returns how many bytes the model has read or written.
  std::size_t debug(tlm::tlm_command command, std::uint64_t offset, std::span<std::byte> data);

  tlm_utils::simple_initiator_socket<MemoryCaller> socket{"socket"};

 private:
  struct Request;
  // It owns its data, as the model may keep it beyond the response.
  struct Access final : tlm::tlm_generic_payload, tlm::tlm_mm_interface {
    void free(tlm::tlm_generic_payload* /*payload*/) override { delete this; }

    Request* request = nullptr;
    std::vector<std::byte> data;
    bool needs_end = false;
  };
  struct Release {
    void operator()(Access* access) const { access->release(); }
  };
  struct Request {
    Packet* packet = nullptr;
    unsigned awaited = 0;         // earlier requests that overlap it
    std::vector<Request*> later;  // that await it
    std::unique_ptr<Access, Release> access;
  };

  bool take(Time time, Packet* packet) override;
  void describe(tlm::tlm_generic_payload& payload, tlm::tlm_command command, std::uint64_t offset,
                std::span<std::byte> data) const;
  std::uint64_t line_of(const Packet& packet) const;
  void take_arrivals();
  void start(Request& request);
  void send(Request& request, tlm::tlm_command command, std::span<const std::byte> data);
  void take_answers();
  void finish(Request& request);

  Fabric* fabric_;
  GpuId gpu_;
  std::uint64_t offset_;
  std::uint64_t bytes_;
  MemoryCaller caller_;
  std::unordered_map<const Packet*, Request> requests_;
  // By line, which no packet crosses: the requests whose bytes no single later one covers.
  std::multimap<std::uint64_t, Request*> latest_;
  tlm_utils::peq_with_get<Request> arrivals_{"arrivals"};
  tlm_utils::peq_with_get<Access> answers_{"answers"};
};

}  // namespace flitwise
