#pragma once

#include <flitwise/platform.h>
#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cstring>
#include <numeric>

namespace flitwise {

using Bytes = std::vector<unsigned char>;
using sc_core::SC_NS;
using sc_core::sc_time;

// Runs a script in its thread.
struct Processor : sc_core::sc_module, tlm::tlm_mm_interface {
  Processor(const sc_core::sc_module_name& name, Platform& platform, unsigned gpu) : sc_module(name) {
    socket.bind(platform.add_processor(gpu));
    socket.register_nb_transport_bw(this, &Processor::backward);
  }

  void run(const std::function<void()>& script) {
    bool has_ended = false;
    sc_core::sc_spawn([&] {
      script();
      has_ended = true;
    });
    sc_core::sc_start();
    EXPECT_TRUE(has_ended);
  }

  static void describe(tlm::tlm_generic_payload& payload, tlm::tlm_command command, std::uint64_t address,
                       Bytes& data) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(data.data());
    payload.set_data_length(data.size());
  }

  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address, Bytes& data,
                                  AtomicExtension* atomic = nullptr) {
    tlm::tlm_generic_payload payload;
    describe(payload, command, address, data);
    payload.set_extension(atomic);
    sc_time delay;
    socket->b_transport(payload, delay);
    payload.clear_extension(atomic);
    return payload.get_response_status();
  }

  std::uint32_t atomic(AtomicExtension::Op op, std::uint64_t address, std::uint32_t word,
                       std::uint32_t compare = 0) {
    AtomicExtension extension;
    extension.op = op;
    extension.compare = compare;
    Bytes data(sizeof word);
    std::memcpy(data.data(), &word, sizeof word);
    EXPECT_EQ(access(tlm::TLM_WRITE_COMMAND, address, data, &extension), tlm::TLM_OK_RESPONSE);
    std::memcpy(&word, data.data(), sizeof word);
    return word;
  }

  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& phase,
                              sc_time& /*delay*/) {
    responses += phase == tlm::BEGIN_RESP ? 1 : 0;
    answered.notify(sc_core::SC_ZERO_TIME);
    return phase == tlm::BEGIN_RESP ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
  }
  void free(tlm::tlm_generic_payload* /*payload*/) override {}

  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  sc_core::sc_event answered;
  int responses = 0;
};

inline std::vector<std::string> small_crossbar(const std::string& more = "phy.ber=0") {
  return {"topology.gpus=3", "gpu.on_die_ns=10", "gpu.memory_latency_ns=100", more};
}

inline Bytes counting(std::size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 1);
  return bytes;
}

}  // namespace flitwise
