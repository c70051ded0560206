#pragma once

#include <flitwise/platform.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <deque>
#include <functional>
#include <vector>

namespace flitwise {

// Sends payloads to a memory model in their order, by blocking calls or by the base protocol. Only a blocking
// call in which the model waits takes a thread.
class MemoryCaller final : public sc_core::sc_module {
 public:
  // A response is due after the delay. It is to be passed to `end` then, if `needs_end` says so.
  using Answer =
      std::function<void(tlm::tlm_generic_payload&, const sc_core::sc_time& delay, bool needs_end)>;

  // Beyond its first thread, it takes them from `spare_threads`. Without one, calls wait their turn.
  MemoryCaller(const sc_core::sc_module_name& name, tlm_utils::simple_initiator_socket<MemoryCaller>& socket,
               Platform::Transport transport, unsigned* spare_threads, Answer answer);

  void send(tlm::tlm_generic_payload& payload);
  void end(tlm::tlm_generic_payload& payload);

 private:
  void summon_thread();
  void make_blocking_calls();
  void begin_requests();
  void end_request(const tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay);
  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);

  tlm_utils::simple_initiator_socket<MemoryCaller>* socket_;
  bool blocks_;
  Answer answer_;
  std::deque<tlm::tlm_generic_payload*> unsent_;

  unsigned* spare_threads_;
  std::vector<sc_core::sc_event*> idle_threads_;
  bool is_summoned_ = true;  // a thread is about to look at unsent_

  // The base protocol has one transaction at a time in its request phase.
  const tlm::tlm_generic_payload* requesting_ = nullptr;
  sc_core::sc_time request_ends_;
  sc_core::sc_event may_begin_;
};

}  // namespace flitwise
