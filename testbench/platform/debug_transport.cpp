#include "testbench/platform/debug_transport.h"

#include <algorithm>

#include "testbench/platform/byte_enables.h"

namespace flitwise {

unsigned DebugTransport::transport(tlm::tlm_generic_payload& payload) const {
  // Only with this option does the initiator set the streaming width, and read the response status.
  const bool is_full = payload.get_gp_option() != tlm::TLM_MIN_PAYLOAD;
  const unsigned width = is_full ? payload.get_streaming_width() : 0;
  unsigned count = 0;
  tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  if (payload.get_extension<AtomicExtension>() != nullptr) {
    status = tlm::TLM_COMMAND_ERROR_RESPONSE;
  } else if (!has_valid_enables(payload)) {
    status = tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  } else if (width != 0 && width < payload.get_data_length()) {
    status = tlm::TLM_BURST_ERROR_RESPONSE;
  } else if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
    count = copy_enabled(payload);
    if (count < payload.get_data_length()) status = tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (is_full) {
    payload.set_gp_option(tlm::TLM_FULL_PAYLOAD_ACCEPTED);
    payload.set_response_status(status);
  }
  return count;
}

unsigned DebugTransport::copy_enabled(const tlm::tlm_generic_payload& payload) const {
  const std::uint64_t space = fabric_->config().gpu.memory_bytes * fabric_->topology().gpus();
  if (payload.get_address() >= space) return 0;
  const auto length = static_cast<unsigned>(
      std::min<std::uint64_t>(payload.get_data_length(), space - payload.get_address()));
  const std::span data(reinterpret_cast<std::byte*>(payload.get_data_ptr()), length);
  for (ByteRun run = enabled_run(payload); run.begin < length; run = enabled_run(payload, run.end)) {
    const std::span part = data.first(std::min(run.end, length)).subspan(run.begin);
    const std::size_t count = copy(payload.get_command(), payload.get_address() + run.begin, part);
    if (count < part.size()) return run.begin + count;
  }
  return length;
}

// Returns how many bytes it copied.
std::size_t DebugTransport::copy(tlm::tlm_command command, std::uint64_t address,
                                 std::span<std::byte> data) const {
  const std::uint64_t memory_bytes = fabric_->config().gpu.memory_bytes;
  for (std::size_t done = 0; done < data.size();) {
    const auto gpu = static_cast<unsigned>((address + done) / memory_bytes);
    const std::uint64_t offset = (address + done) % memory_bytes;
    const auto up_to = [&](std::uint64_t end) {
      return data.subspan(done, std::min<std::uint64_t>(data.size() - done, end - offset));
    };
    const auto attached = memories_->find(gpu);
    MemoryPort* const port =
        attached != memories_->end() && offset < attached->second.end() ? &attached->second : nullptr;
    if (port != nullptr && offset >= port->begin()) {
      const std::span part = up_to(port->end());
      const std::size_t count = port->debug(command, offset, part);
      if (count < part.size()) return done + count;
      done += part.size();
      continue;
    }
    const std::span part = up_to(port != nullptr ? port->begin() : memory_bytes);
    MemoryContents& memory = fabric_->gpu(gpu).memory();
    command == tlm::TLM_READ_COMMAND ? memory.read(offset, part) : memory.write(offset, part);
    done += part.size();
  }
  return data.size();
}

}  // namespace flitwise
