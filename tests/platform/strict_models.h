#pragma once

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <deque>

#include "tests/platform/processor.h"

// Models that keep the base protocol, and fail a test if their peer does not.
namespace flitwise {

struct Transaction : tlm::tlm_generic_payload {
  Bytes data;
  Bytes enables;
  bool is_answered = false;
};

// Holds each response for `hold`.
struct StrictInitiator : sc_core::sc_module, tlm::tlm_mm_interface {
  StrictInitiator(const sc_core::sc_module_name& name, Platform& platform, unsigned gpu,
                  Platform::Engine engine = Platform::Engine::kCompute)
      : sc_module(name) {
    socket.bind(platform.add_processor(gpu, engine));
    socket.register_nb_transport_bw(this, &StrictInitiator::backward);
    SC_HAS_PROCESS(StrictInitiator);
    SC_METHOD(end_response);
    sensitive << held;
    dont_initialize();
  }

  void run(const std::function<void()>& script) const {
    sc_core::sc_spawn(script);
    sc_core::sc_start();
    EXPECT_EQ(answered, sent);
    EXPECT_EQ(freed, sent);
  }

  Transaction& make(tlm::tlm_command command, std::uint64_t address, Bytes data, Bytes enables = {}) {
    Transaction& made = transactions.emplace_back();
    made.data = std::move(data);
    made.enables = std::move(enables);
    Processor::describe(made, command, address, made.data);
    if (!made.enables.empty()) made.set_byte_enable_ptr(made.enables.data());
    made.set_byte_enable_length(made.enables.size());
    return made;
  }

  // Lets go of the payload at once, so only the target's reference keeps it.
  Transaction& send(Transaction& transaction, sc_time delay = {}) {
    while (waits_for_end && requesting != nullptr) sc_core::wait(request_ended);
    transaction.set_mm(this);
    transaction.acquire();
    ++sent;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    if (socket->nb_transport_fw(transaction, phase, delay) == tlm::TLM_ACCEPTED) {
      requesting = &transaction;
      ++withheld;
    } else {
      EXPECT_EQ(phase, tlm::END_REQ);
    }
    transaction.release();
    return transaction;
  }

  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_time& /*delay*/) {
    EXPECT_TRUE(phase == tlm::BEGIN_RESP || requesting == &payload);
    if (requesting == &payload) {
      requesting = nullptr;
      request_ended.notify();
    }
    if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
    EXPECT_EQ(responding, nullptr);
    EXPECT_FALSE(std::exchange(static_cast<Transaction&>(payload).is_answered, true));
    ++answered;
    if (hold == sc_core::SC_ZERO_TIME) return tlm::TLM_COMPLETED;
    responding = &payload;
    held.notify(hold);
    return tlm::TLM_ACCEPTED;
  }

  void end_response() {
    tlm::tlm_phase phase = tlm::END_RESP;
    sc_time delay;
    socket->nb_transport_fw(*std::exchange(responding, nullptr), phase, delay);
  }

  void free(tlm::tlm_generic_payload* payload) override {
    EXPECT_TRUE(static_cast<Transaction*>(payload)->is_answered);
    EXPECT_NE(payload, responding);
    ++freed;
  }

  tlm_utils::simple_initiator_socket<StrictInitiator> socket{"socket"};
  sc_time hold;
  bool waits_for_end = true;
  std::deque<Transaction> transactions;
  int sent = 0, withheld = 0, answered = 0, freed = 0;
  tlm::tlm_generic_payload* requesting = nullptr;
  tlm::tlm_generic_payload* responding = nullptr;
  sc_core::sc_event request_ended;
  sc_core::sc_event held;
};

enum class Style : std::uint8_t { kAnnotates, kWaits, kCompletesEarly, kRespondsOnReturn, kFourPhases };

// Its latency varies with the address and the command, so only its initiator keeps accesses in order. It
// knows no byte enables.
struct StrictMemory : sc_core::sc_module {
  StrictMemory(const sc_core::sc_module_name& name, Platform& platform, std::uint64_t offset,
               std::size_t size, Style its_style)
      : sc_module(name), style(its_style), bytes(size), debug_end(size) {
    const bool blocks = style == Style::kAnnotates || style == Style::kWaits;
    platform
        .add_memory(1, offset, size,
                    blocks ? Platform::Transport::kBlocking : Platform::Transport::kNonBlocking)
        .bind(socket);
    socket.register_b_transport(this, &StrictMemory::transport);
    socket.register_nb_transport_fw(this, &StrictMemory::forward);
    socket.register_transport_dbg(this, &StrictMemory::debug);
    SC_HAS_PROCESS(StrictMemory);
    SC_METHOD(end_request);
    sensitive << accepted;
    dont_initialize();
    SC_METHOD(respond);
    sensitive << due.get_event();
  }

  sc_time latency_of(const tlm::tlm_generic_payload& payload) const {
    return latency +
           sc_time(static_cast<double>(payload.get_address() % 7) + (payload.is_write() ? 20 : 0), SC_NS);
  }

  unsigned copy(tlm::tlm_generic_payload& payload, std::size_t end) {
    EXPECT_EQ(payload.get_byte_enable_ptr(), nullptr);
    EXPECT_LE(payload.get_address() + payload.get_data_length(), bytes.size());
    const auto count = std::min<std::size_t>(payload.get_data_length(),
                                             end - std::min<std::size_t>(end, payload.get_address()));
    unsigned char* const own = &bytes.at(payload.get_address());
    std::memcpy(payload.is_write() ? own : payload.get_data_ptr(),
                payload.is_write() ? payload.get_data_ptr() : own, count);
    return count;
  }
  unsigned debug(tlm::tlm_generic_payload& payload) { return copy(payload, debug_end); }
  void apply(tlm::tlm_generic_payload& payload) {
    EXPECT_EQ(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
    EXPECT_EQ(payload.get_streaming_width(), payload.get_data_length());
    copy(payload, bytes.size());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    delay += latency_of(payload);
    most_open = std::max(most_open, ++open);
    if (style == Style::kWaits) sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
    --open;
    apply(payload);
  }

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    if (phase == tlm::END_RESP) {
      EXPECT_EQ(std::exchange(requesting, nullptr), &payload);
      --open;
      return tlm::TLM_COMPLETED;
    }
    EXPECT_GT(payload.get_ref_count(), 0);
    EXPECT_GE(sc_core::sc_time_stamp(), request_ends);
    most_open = std::max(most_open, ++open);
    if (style == Style::kFourPhases) {
      EXPECT_EQ(std::exchange(requesting, &payload), nullptr);
      payload.acquire();
      accepted.notify(1, SC_NS);
      return tlm::TLM_ACCEPTED;
    }
    apply(payload);
    delay += sc_time(1, SC_NS);
    request_ends = sc_core::sc_time_stamp() + delay;
    if (style == Style::kCompletesEarly) {
      --open;
      return tlm::TLM_COMPLETED;
    }
    EXPECT_EQ(std::exchange(requesting, &payload), nullptr) << "its last response has not ended";
    phase = tlm::BEGIN_RESP;
    return tlm::TLM_UPDATED;
  }

  void end_request() {
    tlm::tlm_generic_payload& payload = *std::exchange(requesting, nullptr);
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_time delay;
    socket->nb_transport_bw(payload, phase, delay);
    due.notify(payload, latency_of(payload));
  }

  void respond() {
    while (tlm::tlm_generic_payload* const payload = due.get_next_transaction()) {
      apply(*payload);
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      sc_time delay;
      EXPECT_EQ(socket->nb_transport_bw(*payload, phase, delay), tlm::TLM_COMPLETED);
      payload->release();
      --open;
    }
  }

  tlm_utils::simple_target_socket<StrictMemory> socket{"socket"};
  Style style;
  Bytes bytes;
  std::size_t debug_end;
  sc_time latency{50, SC_NS};
  int open = 0, most_open = 0;
  tlm::tlm_generic_payload* requesting = nullptr;
  sc_time request_ends;
  sc_core::sc_event accepted;
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> due{"due"};
};

}  // namespace flitwise
