#include "testbench/platform/processor_port.h"

#include <algorithm>
#include <cstring>

#include "models/kernel/kernel_time.h"

namespace flitwise {
namespace {

// END_REQ is withheld while more requests than this wait for the GPU.
constexpr std::size_t kMostWaiting = 32'768;

}  // namespace

ProcessorPort::ProcessorPort(const sc_core::sc_module_name& name, Fabric& fabric, GpuId gpu,
                             Platform::Engine engine, DebugTransport debug)
    : sc_module(name),
      fabric_(&fabric),
      gpu_(gpu),
      copies_(engine == Platform::Engine::kCopy),
      debug_(debug) {
  socket.register_b_transport(this, &ProcessorPort::transport);
  socket.register_nb_transport_fw(this, &ProcessorPort::forward);
  socket.register_transport_dbg(this, &ProcessorPort::debug);
  fabric.gpu(gpu).add_stream(*this);
  fabric.scheduler().notify_after_work(window_ended_);
  SC_HAS_PROCESS(ProcessorPort);
  SC_METHOD(end_request);
  sensitive << window_ended_;
  SC_THREAD(send_responses);
}

tlm::tlm_response_status ProcessorPort::decode(const tlm::tlm_generic_payload& payload, Operation& op) const {
  const std::uint64_t memory_bytes = fabric_->config().gpu.memory_bytes;
  op.address = payload.get_address() % memory_bytes;
  op.bytes = payload.get_data_length();
  if (payload.get_streaming_width() != 0 && payload.get_streaming_width() < op.bytes)
    return tlm::TLM_BURST_ERROR_RESPONSE;
  if (!has_valid_enables(payload)) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (payload.get_address() / memory_bytes >= fabric_->topology().gpus() ||
      op.address + op.bytes > memory_bytes)
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (op.bytes == 0 && payload.get_command() != tlm::TLM_IGNORE_COMMAND) return tlm::TLM_BURST_ERROR_RESPONSE;
  op.dst = static_cast<GpuId>(payload.get_address() / memory_bytes);
  op.flags.has_data = true;

  const auto* atomic = payload.get_extension<AtomicExtension>();
  if (atomic == nullptr) {
    op.kind = payload.is_read() ? (copies_ ? OpKind::kGet : OpKind::kLoad)
                                : (copies_ ? OpKind::kPut : OpKind::kStore);
    op.flags.has_bytes = true;
    op.data = reinterpret_cast<std::byte*>(payload.get_data_ptr());
    return tlm::TLM_OK_RESPONSE;
  }
  if (!payload.is_write()) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  if (op.bytes != 4 && op.bytes != 8) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (op.address % op.bytes != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (enabled_run(payload).size() != op.bytes) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (atomic->op == AtomicExtension::Op::kAddFp32) op.type = DataType::kFp32;
  if (atomic->op == AtomicExtension::Op::kAddBf16) op.type = DataType::kBf16;
  op.kind = static_cast<OpKind>(static_cast<int>(OpKind::kAtomicAdd) +
                                (op.type == DataType::kNone ? static_cast<int>(atomic->op) : 0));
  op.compare = atomic->compare;
  std::memcpy(&op.value, payload.get_data_ptr(), op.bytes);
  return tlm::TLM_OK_RESPONSE;
}

ProcessorPort::Request& ProcessorPort::enter(tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay,
                                             sc_core::sc_event* caller) {
  const std::uint64_t id = count_++;
  Request& request = requests_.emplace(id, Request{.payload = &payload, .caller = caller}).first->second;
  request.op.id = id;
  request.completed = request.op.issued = kernel_now() + from_kernel(delay);
  request.status = decode(payload, request.op);
  if (request.status == tlm::TLM_OK_RESPONSE && payload.get_command() != tlm::TLM_IGNORE_COMMAND)
    request.next = enabled_run(payload);
  if (request.next.size() == 0) {
    plan_response(request);
    return request;
  }
  waiting_.emplace(request.op.issued, id);
  fabric_->gpu(gpu_).look_again();
  fabric_->scheduler().wake();
  return request;
}

Operation ProcessorPort::take(Time /*now*/) {
  Request& request = requests_.at(waiting_.begin()->second);
  Operation op = request.op;
  op.address += request.next.begin;
  op.data += request.next.begin;
  op.bytes = request.next.size();
  ++request.under_way;
  request.next = enabled_run(*request.payload, request.next.end);
  if (request.next.size() == 0) waiting_.erase(waiting_.begin());
  return op;
}

void ProcessorPort::complete(const Completion& completion) {
  Request& request = requests_.at(completion.id);
  if (is_failure(completion.status)) request.status = tlm::TLM_GENERIC_ERROR_RESPONSE;
  if (is_atomic(request.op.kind)) request.op.value = completion.value;
  request.completed = std::max(request.completed, completion.completed);
  if (--request.under_way == 0 && request.next.size() == 0) plan_response(request);
}

void ProcessorPort::plan_response(Request& request) {
  if (request.caller != nullptr) {
    request.caller->notify(delay_until(request.completed));
  } else {
    responses_.notify(request, delay_until(request.completed));
  }
}

// Puts the outcome into the payload, and forgets the request.
void ProcessorPort::conclude(const Request& request) {
  request.payload->set_response_status(request.status);
  if (request.status == tlm::TLM_OK_RESPONSE && is_atomic(request.op.kind))
    std::memcpy(request.payload->get_data_ptr(), &request.op.value, request.op.bytes);
  requests_.erase(std::uint64_t{request.op.id});
}

void ProcessorPort::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  sc_core::sc_event done;
  const Request& request = enter(payload, std::exchange(delay, sc_core::SC_ZERO_TIME), &done);
  wait(done);
  conclude(request);
}

tlm::tlm_sync_enum ProcessorPort::forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                          sc_core::sc_time& delay) {
  if (phase == tlm::END_RESP) {
    is_responding_ = false;
    response_ends_ = sc_core::sc_time_stamp() + delay;
    response_ended_.notify(delay);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  Request& request = enter(payload, delay, nullptr);
  // Releasing a payload whose references nobody counts would free it under its owner.
  request.is_acquired = payload.get_ref_count() > 0;
  if (request.is_acquired) payload.acquire();
  // An initiator that has not waited for the last END_REQ cannot be held back.
  if (waiting_.size() > kMostWaiting && requesting_ == nullptr) {
    requesting_ = &request;
    return tlm::TLM_ACCEPTED;
  }
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

void ProcessorPort::end_request() {
  if (requesting_ == nullptr || waiting_.size() > kMostWaiting) return;
  const Request& request = *std::exchange(requesting_, nullptr);
  tlm::tlm_phase phase = tlm::END_REQ;
  sc_core::sc_time delay = delay_until(std::max(request.op.issued, kernel_now()));
  socket->nb_transport_bw(*request.payload, phase, delay);
}

void ProcessorPort::send_responses() {
  for (;;) {
    const Request* const request = responses_.get_next_transaction();
    if (request == nullptr) {
      wait(responses_.get_event());
      continue;
    }
    if (requesting_ == request) requesting_ = nullptr;  // BEGIN_RESP implies END_REQ
    tlm::tlm_generic_payload& payload = *request->payload;
    const bool is_acquired = request->is_acquired;
    conclude(*request);

    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    is_responding_ = true;
    if (socket->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED) {
      phase = tlm::END_RESP;
      forward(payload, phase, delay);
    }
    while (is_responding_ || response_ends_ > sc_core::sc_time_stamp()) wait(response_ended_);
    if (is_acquired) payload.release();
  }
}

}  // namespace flitwise
