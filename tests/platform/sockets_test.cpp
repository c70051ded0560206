#include <tlm_utils/simple_target_socket.h>

#include <bit>

#include "tests/platform/processor.h"

namespace flitwise {
namespace {

// Takes 100 ns, and refuses its last line.
struct Memory : sc_core::sc_module {
  explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Memory::transport);
    socket.register_nb_transport_fw(this, &Memory::forward);
  }

  void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    wait(std::exchange(delay, sc_core::SC_ZERO_TIME) + sc_time(100, SC_NS));
    unsigned char* const own = &bytes.at(payload.get_address());
    std::memcpy(payload.is_write() ? own : payload.get_data_ptr(),
                payload.is_write() ? payload.get_data_ptr() : own, payload.get_data_length());
    payload.set_response_status(payload.get_address() + 256 < bytes.size() ? tlm::TLM_OK_RESPONSE
                                                                           : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_time& /*delay*/) {
    sc_core::sc_spawn([this, &payload] {
      sc_time delay;
      transport(payload, delay);
      tlm::tlm_phase response = tlm::BEGIN_RESP;
      EXPECT_EQ(socket->nb_transport_bw(payload, response, delay), tlm::TLM_COMPLETED);
    });
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  Bytes bytes = Bytes(8192);
};

TEST(Sockets, BytesComeBackThroughANoisyFabric) {
  Platform platform("platform", "crossbar", small_crossbar("phy.ber=1e-4"));
  Processor processor("processor", platform, 0);
  processor.run([&] {
    Bytes written = counting(5001);
    Bytes read(written.size());
    EXPECT_EQ(processor.access(tlm::TLM_WRITE_COMMAND, platform.address_of(1, 77), written),
              tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(processor.access(tlm::TLM_READ_COMMAND, platform.address_of(1, 77), read),
              tlm::TLM_OK_RESPONSE);
    EXPECT_EQ(read, counting(5001));

    Bytes peeked(written.size());
    tlm::tlm_generic_payload payload;
    Processor::describe(payload, tlm::TLM_READ_COMMAND, platform.address_of(1, 77), peeked);
    EXPECT_EQ(processor.socket->transport_dbg(payload), peeked.size());
    EXPECT_EQ(peeked, read);
  });
}

TEST(Sockets, AnAccessOutsideTheAddressSpaceIsADecodeError) {
  Platform platform("platform", "crossbar", small_crossbar());
  Processor processor("processor", platform, 0);
  processor.run([&] {
    Bytes data(8);
    EXPECT_EQ(processor.access(tlm::TLM_READ_COMMAND, platform.address_of(3, 0), data),
              tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(processor.access(tlm::TLM_READ_COMMAND, platform.address_of(2, 0) - 4, data),
              tlm::TLM_ADDRESS_ERROR_RESPONSE);
  });
}

TEST(Sockets, NonBlockingCallsOverlap) {
  Platform platform("platform", "crossbar", small_crossbar());
  Processor processor("processor", platform, 0);
  std::array<tlm::tlm_generic_payload, 8> payloads;
  Bytes data(64);
  processor.run([&] {
    for (std::uint64_t offset = 0; tlm::tlm_generic_payload & payload : payloads) {
      payload.set_mm(&processor);
      Processor::describe(payload, tlm::TLM_WRITE_COMMAND, platform.address_of(1, offset += 256), data);
      tlm::tlm_phase phase = tlm::BEGIN_REQ;
      sc_time delay;
      EXPECT_EQ(processor.socket->nb_transport_fw(payload, phase, delay), tlm::TLM_UPDATED);
    }
    while (processor.responses < 8) wait(processor.answered);
    EXPECT_GT(sc_core::sc_time_stamp(), sc_time(140, SC_NS));
    EXPECT_LT(sc_core::sc_time_stamp(), sc_time(2 * 140, SC_NS));
  });
}

class MemoryModel : public testing::TestWithParam<Platform::Transport> {};

TEST_P(MemoryModel, TakesThePlaceOfTheBuiltInOne) {
  Platform platform("platform", "crossbar", small_crossbar());
  Processor processor("processor", platform, 0);
  Memory memory("memory");
  platform.add_memory(1, 8192, memory.bytes.size(), GetParam()).bind(memory.socket);
  processor.run([&] {
    const auto time_of = [&](std::uint64_t offset) {
      Bytes data = counting(3000);
      const sc_time start = sc_core::sc_time_stamp();  // NOLINT(performance-*): the kernel's time moves on
      EXPECT_EQ(processor.access(tlm::TLM_WRITE_COMMAND, platform.address_of(1, offset), data),
                tlm::TLM_OK_RESPONSE);
      return (sc_core::sc_time_stamp() - start).to_seconds();
    };
    const double built_in = time_of(0);
    EXPECT_NEAR(time_of(8192), built_in, 1.1e-9);
    EXPECT_EQ(Bytes(memory.bytes.begin(), memory.bytes.begin() + 3000), counting(3000));

    Bytes data(8);
    EXPECT_EQ(processor.access(tlm::TLM_READ_COMMAND, platform.address_of(1, 16376), data),
              tlm::TLM_GENERIC_ERROR_RESPONSE);
    for (const std::uint64_t offset : {4096, 12288}) {
      using Op = AtomicExtension::Op;
      const std::uint64_t address = platform.address_of(1, offset);
      EXPECT_EQ(processor.atomic(Op::kCas, address, std::bit_cast<std::uint32_t>(1.5F), 0), 0);
      EXPECT_EQ(processor.atomic(Op::kAddFp32, address, std::bit_cast<std::uint32_t>(2.25F)),
                std::bit_cast<std::uint32_t>(1.5F));
      EXPECT_EQ(processor.atomic(Op::kSwap, address, 6), std::bit_cast<std::uint32_t>(3.75F));
      EXPECT_EQ(processor.atomic(Op::kXor, address, 3), 6);
      EXPECT_EQ(processor.atomic(Op::kAdd, address, 0), 5);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Sockets, MemoryModel,
                         testing::Values(Platform::Transport::kBlocking, Platform::Transport::kNonBlocking));

TEST(Sockets, ADieWithoutDelayIsRefused) {
  EXPECT_THROW(Platform("platform", "crossbar"), std::runtime_error);
}

}  // namespace
}  // namespace flitwise
