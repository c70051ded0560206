#include "testbench/platform/memory_caller.h"

#include <utility>

namespace flitwise {

MemoryCaller::MemoryCaller(const sc_core::sc_module_name& name,
                           tlm_utils::simple_initiator_socket<MemoryCaller>& socket,
                           Platform::Transport transport, unsigned* spare_threads, Answer answer)
    : sc_module(name),
      socket_(&socket),
      blocks_(transport == Platform::Transport::kBlocking),
      answer_(std::move(answer)),
      spare_threads_(spare_threads) {
  socket.register_nb_transport_bw(this, &MemoryCaller::backward);
  SC_HAS_PROCESS(MemoryCaller);
  if (blocks_) {
    SC_THREAD(make_blocking_calls);
  } else {
    SC_THREAD(begin_requests);
  }
}

void MemoryCaller::send(tlm::tlm_generic_payload& payload) {
  unsent_.push_back(&payload);
  blocks_ ? summon_thread() : may_begin_.notify(sc_core::SC_ZERO_TIME);
}

void MemoryCaller::summon_thread() {
  if (is_summoned_) return;
  if (!idle_threads_.empty()) {
    idle_threads_.back()->notify();
    idle_threads_.pop_back();
    is_summoned_ = true;
  } else if (*spare_threads_ != 0) {
    --*spare_threads_;
    sc_core::sc_spawn([this] { make_blocking_calls(); });
    is_summoned_ = true;
  }
}

void MemoryCaller::make_blocking_calls() {
  sc_core::sc_event summoned;
  for (;;) {
    is_summoned_ = false;
    while (!unsent_.empty()) {
      tlm::tlm_generic_payload& payload = *unsent_.front();
      unsent_.pop_front();
      if (!unsent_.empty()) summon_thread();  // in case this call waits
      sc_core::sc_time delay;
      (*socket_)->b_transport(payload, delay);
      answer_(payload, delay, false);
    }
    idle_threads_.push_back(&summoned);
    sc_core::wait(summoned);
  }
}

void MemoryCaller::begin_requests() {
  for (;;) {
    while (unsent_.empty() || requesting_ != nullptr) wait(may_begin_);
    if (request_ends_ > sc_core::sc_time_stamp()) wait(request_ends_ - sc_core::sc_time_stamp());
    tlm::tlm_generic_payload& payload = *unsent_.front();
    unsent_.pop_front();
    requesting_ = &payload;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum status = (*socket_)->nb_transport_fw(payload, phase, delay);
    if (status == tlm::TLM_ACCEPTED) continue;
    end_request(payload, delay);
    if (status == tlm::TLM_COMPLETED || phase == tlm::BEGIN_RESP)
      answer_(payload, delay, status == tlm::TLM_UPDATED);
  }
}

void MemoryCaller::end_request(const tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay) {
  if (requesting_ != &payload) return;
  requesting_ = nullptr;
  request_ends_ = sc_core::sc_time_stamp() + delay;
  may_begin_.notify(sc_core::SC_ZERO_TIME);
}

tlm::tlm_sync_enum MemoryCaller::backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                          sc_core::sc_time& delay) {
  if (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP) end_request(payload, delay);
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  answer_(payload, delay, false);
  return tlm::TLM_COMPLETED;
}

void MemoryCaller::end(tlm::tlm_generic_payload& payload) {
  tlm::tlm_phase phase = tlm::END_RESP;
  sc_core::sc_time delay;
  (*socket_)->nb_transport_fw(payload, phase, delay);
}

}  // namespace flitwise
