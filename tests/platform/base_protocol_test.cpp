#include <random>

#include "tests/platform/strict_models.h"

namespace flitwise {
namespace {

constexpr auto kRead = tlm::TLM_READ_COMMAND;
constexpr auto kWrite = tlm::TLM_WRITE_COMMAND;
constexpr unsigned char kOn = TLM_BYTE_ENABLED;
constexpr unsigned char kOff = TLM_BYTE_DISABLED;
constexpr int kMany = 100'000;

TEST(BaseProtocol, RequestsOfOneDeltaCycleTakeEffectInOrder) {
  Platform platform("platform", "crossbar", small_crossbar());
  StrictInitiator cpu("cpu", platform, 0);
  const std::uint64_t address = platform.address_of(1, 64);
  cpu.run([&] {
    for (const unsigned char value : {1, 2, 3, 42}) cpu.send(cpu.make(kWrite, address, {value}));
    cpu.send(cpu.make(kRead, address, {0}));
  });
  EXPECT_EQ(cpu.transactions.back().data, Bytes{42});
}

TEST(BaseProtocol, BothKindsOfCallAreOrderedByAnnotatedTimeAndThenByCall) {
  Platform platform("platform", "crossbar", small_crossbar());
  StrictInitiator cpu("cpu", platform, 0);
  const std::uint64_t address = platform.address_of(1, 64);
  Bytes seen;
  const auto read = [&](sc_time delay) {
    Transaction& transaction = cpu.make(kRead, address, {0});
    cpu.socket->b_transport(transaction, delay);
    seen.push_back(transaction.data.front());
  };
  cpu.run([&] {
    cpu.send(cpu.make(kWrite, address, {1}));
    read({});
    cpu.send(cpu.make(kWrite, address, {2}), sc_time(7, SC_NS));
    read(sc_time(7, SC_NS));
    cpu.send(cpu.make(kWrite, address, {3}), sc_time(7, SC_NS));
    wait(7, SC_NS);
    read({});
    cpu.send(cpu.make(kWrite, address, {4}), sc_time(7, SC_NS));
    read(sc_time(6, SC_NS));
  });
  EXPECT_EQ(seen, (Bytes{1, 2, 3, 3}));
}

class ManyRequests : public testing::TestWithParam<bool> {};

TEST_P(ManyRequests, CompleteWhetherOrNotTheInitiatorWaitsForEndReq) {
  Platform platform("platform", "crossbar", small_crossbar("transaction.tags=64"));
  StrictInitiator cpu("cpu", platform, 0);
  cpu.waits_for_end = GetParam();
  cpu.hold = sc_time(3, SC_NS);
  cpu.run([&] {
    for (int i = 0; i < kMany; ++i) {
      const auto value = static_cast<unsigned char>(i % 2 == 0 ? i : 1);
      cpu.send(cpu.make(i % 2 == 0 ? kWrite : kRead, platform.address_of(1, i / 2 % 999), {value}));
      if (i == 30'000) {
        EXPECT_EQ(cpu.withheld, 0);
      }
    }
  });
  EXPECT_EQ(cpu.answered, kMany);
  EXPECT_GT(cpu.withheld, 0);
  for (int i = 0; i < kMany; i += 2) ASSERT_EQ(cpu.transactions[i + 1].data, cpu.transactions[i].data) << i;
}

INSTANTIATE_TEST_SUITE_P(BaseProtocol, ManyRequests, testing::Bool());

TEST(BaseProtocol, EachKindOfRequestHasItsResponse) {
  Platform platform("platform", "crossbar", small_crossbar());
  StrictInitiator cpu("cpu", platform, 0);
  const std::uint64_t address = platform.address_of(1, 0);
  Transaction& streaming = cpu.make(kWrite, address, counting(8));
  streaming.set_streaming_width(4);
  Transaction& no_enables = cpu.make(kWrite, address, counting(8), {kOn});
  no_enables.set_byte_enable_length(0);
  Transaction& part_atomic = cpu.make(kWrite, address, counting(8), {kOn, kOff});
  part_atomic.set_extension(new AtomicExtension);
  const std::vector<std::pair<Transaction*, tlm::tlm_response_status>> cases{
      {&streaming, tlm::TLM_BURST_ERROR_RESPONSE},
      {&no_enables, tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE},
      {&part_atomic, tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE},
      {&cpu.make(kWrite, address, {}), tlm::TLM_BURST_ERROR_RESPONSE},
      {&cpu.make(kWrite, platform.address_of(3, 0), {1}), tlm::TLM_ADDRESS_ERROR_RESPONSE},
      {&cpu.make(kWrite, address, counting(8), {kOff}), tlm::TLM_OK_RESPONSE},
      {&cpu.make(tlm::TLM_IGNORE_COMMAND, address, counting(8)), tlm::TLM_OK_RESPONSE},
      {&cpu.make(tlm::TLM_IGNORE_COMMAND, address, {}), tlm::TLM_OK_RESPONSE},
      {&cpu.make(kRead, address, counting(8)), tlm::TLM_OK_RESPONSE}};
  cpu.hold = sc_time(1, SC_NS);
  cpu.run([&] {
    for (const auto& [transaction, status] : cases) cpu.send(*transaction);
  });
  for (const auto& [transaction, status] : cases) EXPECT_EQ(transaction->get_response_status(), status);
  EXPECT_EQ(cpu.transactions.back().data, Bytes(8));
}

// Applies an access to a plain array, and returns what its data must be afterwards.
Bytes apply_to(Bytes& memory, std::size_t offset, const Transaction& access) {
  Bytes data = access.data;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (!access.enables.empty() && access.enables[i % access.enables.size()] == kOff) continue;
    access.is_write() ? memory[offset + i] = data[i] : data[i] = memory[offset + i];
  }
  return data;
}

class AnyMemory : public testing::TestWithParam<std::tuple<Style, Platform::Engine>> {};

// The accesses cross both edges of the memory model, and packets take different paths.
TEST_P(AnyMemory, RandomAccessesWithByteEnablesActAsOnAnArray) {
  const auto [style, engine] = GetParam();
  Platform platform("platform", "hgx-h100", {"routing.spread=packet_spray"});
  StrictInitiator cpu("cpu", platform, 0, engine);
  StrictMemory memory("memory", platform, 512, 512, style);
  Bytes array(1536);
  std::vector<Bytes> expected;
  std::mt19937 random(1);
  cpu.run([&] {
    for (int i = 0; i < 300; ++i) {
      Bytes data(1 + (random() % (i % 4 == 0 ? 700 : 16)));
      Bytes enables(random() % 6);
      for (unsigned char& byte : data) byte = random();
      for (unsigned char& byte : enables) byte = random() % 3 == 0 ? kOff : kOn;
      const std::size_t offset = random() % (array.size() - data.size());
      Transaction& access =
          cpu.make(random() % 2 == 0 ? kRead : kWrite, platform.address_of(1, offset), data, enables);
      expected.push_back(apply_to(array, offset, access));
      cpu.send(access);
    }
  });
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_TRUE(cpu.transactions[i].is_response_ok()) << i;
    ASSERT_EQ(cpu.transactions[i].data, expected[i]) << i;
  }
  EXPECT_EQ(memory.bytes, Bytes(array.begin() + 512, array.begin() + 1024));
  EXPECT_EQ(memory.open, 0);
}

INSTANTIATE_TEST_SUITE_P(
    BaseProtocol, AnyMemory,
    testing::Combine(testing::Values(Style::kAnnotates, Style::kWaits, Style::kCompletesEarly,
                                     Style::kRespondsOnReturn, Style::kFourPhases),
                     testing::Values(Platform::Engine::kCompute, Platform::Engine::kCopy)));

class SlowMemory : public testing::TestWithParam<Style> {
 protected:
  Platform platform_{"platform",
                     "crossbar",
                     {"topology.gpus=2", "gpu.on_die_ns=10", "transaction.tags=131072",
                      "transaction.target_requests=131072"}};
  StrictInitiator cpu_{"cpu", platform_, 0};
  StrictMemory memory_{"memory", platform_, 0, 1 << 20, GetParam()};
};

TEST_P(SlowMemory, HasAnyNumberOfRequestsOutstanding) {
  memory_.latency = sc_time(1, sc_core::SC_MS);
  cpu_.run([&] {
    for (int i = 0; i < kMany; ++i) cpu_.send(cpu_.make(kWrite, platform_.address_of(1, 8 * i), {1}));
  });
  EXPECT_EQ(std::ranges::count(memory_.bytes, 1), kMany);
  // A model that waits in its calls has 16,385 at a time, and so takes seven rounds.
  EXPECT_NEAR(sc_core::sc_time_stamp() / memory_.latency, GetParam() == Style::kWaits ? 7.25 : 1.25, 0.25);
}

TEST_P(SlowMemory, AppliesEachAtomicOfALongQueueOnce) {
  constexpr int kAdds = 40'000;
  cpu_.run([&] {
    for (int i = 0; i < kAdds; ++i) {
      Transaction& add = cpu_.make(kWrite, platform_.address_of(1, 0), {1, 0, 0, 0});
      add.set_extension(new AtomicExtension);
      cpu_.send(add);
    }
  });
  for (int i = 0; i < kAdds; ++i)
    ASSERT_EQ(cpu_.transactions[i].data[0] + (256 * cpu_.transactions[i].data[1]), i);
  EXPECT_EQ(memory_.most_open, 1);
}

INSTANTIATE_TEST_SUITE_P(BaseProtocol, SlowMemory,
                         testing::Values(Style::kAnnotates, Style::kWaits, Style::kFourPhases));

class Debug : public testing::Test {
 protected:
  unsigned debug(Transaction& transaction) { return cpu_.socket->transport_dbg(transaction); }

  Platform platform_{"platform", "crossbar", small_crossbar()};
  StrictInitiator cpu_{"cpu", platform_, 0};
  StrictMemory memory_{"memory", platform_, 512, 256, Style::kAnnotates};
};

TEST_F(Debug, ReachesAMemoryModelAndBothItsNeighbours) {
  const std::uint64_t address = platform_.address_of(1, 500);
  Transaction& peek = cpu_.make(kRead, address, Bytes(300));
  Transaction& read = cpu_.make(kRead, address, Bytes(300));
  const Bytes written = counting(300);
  cpu_.run([&] {
    EXPECT_EQ(debug(cpu_.make(kWrite, address, written)), 300);
    EXPECT_EQ(debug(peek), 300);
    cpu_.send(read);
  });
  EXPECT_EQ(memory_.bytes, Bytes(written.begin() + 12, written.begin() + 268));
  EXPECT_EQ(peek.data, written);
  EXPECT_EQ(read.data, written);
}

TEST_F(Debug, CountsOnlyTheBytesThatItReached) {
  memory_.debug_end = 100;
  cpu_.run([&] {
    EXPECT_EQ(debug(cpu_.make(kWrite, platform_.address_of(1, 500), Bytes(300))), 112);
    EXPECT_EQ(debug(cpu_.make(kRead, platform_.address_of(1, 700), Bytes(8))), 0);
    EXPECT_EQ(debug(cpu_.make(kRead, platform_.address_of(3, 0) - 3, Bytes(8))), 3);
    EXPECT_EQ(debug(cpu_.make(kRead, platform_.address_of(3, 0), Bytes(8))), 0);
    EXPECT_EQ(debug(cpu_.make(tlm::TLM_IGNORE_COMMAND, 0, Bytes(8))), 0);
  });
}

TEST_F(Debug, KeepsToByteEnables) {
  const std::uint64_t address = platform_.address_of(1, 509);
  Transaction& write = cpu_.make(kWrite, address, counting(6), {kOn, kOff});
  write.set_gp_option(tlm::TLM_FULL_PAYLOAD);
  Transaction& read = cpu_.make(kRead, address, Bytes(6, 9), {kOff, kOn, kOn});
  cpu_.run([&] {
    EXPECT_EQ(debug(write), 6);
    EXPECT_EQ(debug(read), 6);
  });
  EXPECT_EQ(write.get_gp_option(), tlm::TLM_FULL_PAYLOAD_ACCEPTED);
  EXPECT_TRUE(write.is_response_ok());
  EXPECT_EQ(read.data, (Bytes{9, 0, 3, 9, 5, 0}));
}

}  // namespace
}  // namespace flitwise
