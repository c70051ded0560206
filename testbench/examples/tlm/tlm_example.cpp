// Two processor models count in a memory model that belongs to a third GPU, and time their atomics.

#include <flitwise/platform.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstring>
#include <iostream>

namespace {

constexpr std::uint64_t kAdds = 100;

struct Memory : sc_core::sc_module {
  explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Memory::transport);
  }

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    unsigned char* const own = &bytes.at(payload.get_address());
    std::memcpy(payload.is_write() ? own : payload.get_data_ptr(),
                payload.is_write() ? payload.get_data_ptr() : own, payload.get_data_length());
    delay += sc_core::sc_time(80, sc_core::SC_NS);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  std::array<unsigned char, 4096> bytes{};
};

struct Processor : sc_core::sc_module {
  Processor(const sc_core::sc_module_name& name, std::uint64_t counter_address)
      : sc_module(name), counter(counter_address) {
    SC_HAS_PROCESS(Processor);
    SC_THREAD(run);
  }

  void run() {
    tlm::tlm_generic_payload payload;
    payload.set_extension(new flitwise::AtomicExtension);  // an add; the payload deletes it
    for (std::uint64_t i = 0; i < kAdds; ++i) {
      std::uint64_t word = 1;
      payload.set_write();
      payload.set_address(counter);
      payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
      payload.set_data_length(sizeof word);
      sc_core::sc_time delay;
      socket->b_transport(payload, delay);
      if (payload.is_response_error()) SC_REPORT_ERROR("example", payload.get_response_string().c_str());
    }
    std::cout << name() << ": " << sc_core::sc_time_stamp() / kAdds << " an atomic\n";
  }

  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  std::uint64_t counter;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  flitwise::Platform board("board", "hgx-h100", {"link.cable_m=0.2"});
  Memory memory("memory");
  board.add_memory(2, 0, memory.bytes.size()).bind(memory.socket);
  Processor first("first", board.address_of(2, 0));
  Processor second("second", board.address_of(2, 0));
  first.socket.bind(board.add_processor(0));
  second.socket.bind(board.add_processor(1));
  sc_core::sc_start();

  std::uint64_t count = 0;
  std::memcpy(&count, memory.bytes.data(), sizeof count);
  std::cout << "the counter holds " << count << '\n';
  return count == 2 * kAdds ? 0 : 1;
}
