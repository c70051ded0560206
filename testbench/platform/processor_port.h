#pragma once

#include <flitwise/platform.h>
#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <map>
#include <set>

#include "models/fabric/fabric.h"
#include "testbench/platform/byte_enables.h"
#include "testbench/platform/debug_transport.h"

namespace flitwise {

// Makes a GPU's operations of a processor model's transactions: one of each run of enabled bytes. They are
// issued by their annotated times, and then in the order of the calls. A GPU takes an operation a die
// crossing after its issue, and reports it one before it completes, which hides the scheduler's window.
class ProcessorPort final : public sc_core::sc_module, private Workload {
 public:
  ProcessorPort(const sc_core::sc_module_name& name, Fabric& fabric, GpuId gpu, Platform::Engine engine,
                DebugTransport debug);

  tlm_utils::simple_target_socket<ProcessorPort> socket{"socket"};

 private:
  struct Request {
    tlm::tlm_generic_payload* payload;
    sc_core::sc_event* caller;  // wakes a blocking call; null for the base protocol
    bool is_acquired = false;
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
    Operation op{};          // for all of its bytes
    ByteRun next{};          // that the GPU has not taken
    unsigned under_way = 0;  // operations
    Time completed = 0;
  };

  Time next_issue() const override { return waiting_.empty() ? kNever : waiting_.begin()->first; }
  Operation take(Time now) override;
  void complete(const Completion& completion) override;
  void delivered(Time /*time*/, unsigned /*bytes*/) override {}

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);
  unsigned debug(tlm::tlm_generic_payload& payload) { return debug_.transport(payload); }

  tlm::tlm_response_status decode(const tlm::tlm_generic_payload& payload, Operation& op) const;
  Request& enter(tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay, sc_core::sc_event* caller);
  void plan_response(Request& request);
  void conclude(const Request& request);
  void end_request();
  void send_responses();

  Fabric* fabric_;
  GpuId gpu_;
  bool copies_;
  DebugTransport debug_;
  std::uint64_t count_ = 0;
  std::map<std::uint64_t, Request> requests_;         // by the id of their operations
  std::set<std::pair<Time, std::uint64_t>> waiting_;  // for the GPU: time of issue and id
  sc_core::sc_event window_ended_;

  // The base protocol has one transaction at a time in its request phase, and one in its response phase.
  const Request* requesting_ = nullptr;
  tlm_utils::peq_with_get<Request> responses_{"responses"};
  bool is_responding_ = false;
  sc_core::sc_time response_ends_;
  sc_core::sc_event response_ended_;
};

}  // namespace flitwise
