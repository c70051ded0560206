#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "models/interfaces/workload.h"
#include "testbench/cosim/module/rtl_instance.h"
#include "testbench/cosim/rtl_fabric/op_log.h"
#include "testbench/cosim/rtl_fabric/shadow_memory.h"

namespace flitwise {

// The engines of one GPU, which are not RTL: they cut the operations of its workloads into lines, give one to
// its endpoint in every cycle, and check each answer. Each of the two works on one operation at a time. A
// wait watches the shadow of the memory.
class RtlHost {
 public:
  using Stamps = std::array<Cycle, kRtlSteps.size() - 1>;  // between the steps
  struct Done {
    const Operation& op;
    bool is_of_job;
    bool is_one_packet;
    const Stamps& stamps;  // of its last packet
  };

  RtlHost(GpuId gpu, const RtlInstance& endpoint, std::deque<ShadowMemory>& memories, Random random);

  // The first is the job's.
  void add_stream(Workload& workload) { streams_.push_back({&workload, {}}); }
  // Nothing more is begun, and nothing that ends is reported.
  void stop();
  // After stop(): loads a line of its next neighbour.
  void read_back(std::uint64_t place) { to_read_.push_back(place); }
  bool is_idle() const { return ids_.empty() && to_read_.empty(); }

  // In each cycle, first for all GPUs the one and then the other. They throw CheckFailure for wrong data, and
  // InputError for what the RTL cannot do. The first returns whether a request has been answered.
  bool look(Cycle cycle, std::deque<RtlHost>& all);
  void drive(Cycle cycle);
  void stamp(std::uint32_t serial, std::size_t index, Cycle cycle);

  std::function<void(const Done&)> on_done;
  std::uint64_t packets = 0;
  std::uint64_t repeats_served = 0;
  std::uint64_t bytes_read_back = 0;

 private:
  struct Running {
    Operation op;
    std::size_t stream;
    std::uint64_t cut_bytes = 0;
    std::uint64_t done_bytes = 0;
    std::uint64_t value = 0;
  };
  struct Stream {
    Workload* workload;
    std::optional<Operation> staged;
  };
  struct InFlight {
    OpenAccess open;
    std::uint32_t serial;
    std::shared_ptr<Running> running;  // null for a read-back
    std::uint64_t offset = 0;
    Stamps stamps{};
  };

  bool admit_from(std::size_t index, Cycle cycle);
  void cut(std::shared_ptr<Running>& engine);
  void send(InFlight packet);
  void finish(Cycle cycle);
  void serve(Cycle cycle, RtlHost& source);
  void end_waits(Cycle cycle);
  void complete(const Running& running, Cycle cycle) const;

  GpuId gpu_;
  std::deque<ShadowMemory>* memories_;
  Random random_;
  RtlBits op_valid_, op_ready_, op_id_, op_dst_, op_kind_, op_address_, op_bytes_, op_data_;
  RtlBits done_valid_, done_id_, done_data_, served_valid_, served_src_, served_serial_;
  std::vector<Stream> streams_;
  std::size_t next_stream_ = 0;
  std::array<std::shared_ptr<Running>, 2> engines_;  // compute, and copy
  std::size_t last_engine_ = 1;
  std::vector<Running> waits_;
  std::deque<std::uint64_t> to_read_;
  std::vector<std::optional<InFlight>> in_flight_;      // by id
  std::unordered_map<std::uint32_t, std::size_t> ids_;  // by serial number
};

}  // namespace flitwise
