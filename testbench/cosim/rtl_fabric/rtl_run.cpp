#include "testbench/cosim/rtl_fabric/rtl_run.h"

#include <fmt/format.h>

namespace flitwise {

RtlRun::RtlRun(const RtlHardware::Shapes& shapes, const Fabric& fabric,
               std::span<const std::unique_ptr<Job>> jobs, std::uint64_t seed)
    : fabric_(&fabric), job_(jobs.front().get()), hardware_(shapes, fabric, seed) {
  for (GpuId id = 0; id < static_cast<GpuId>(fabric.topology().gpus()); ++id) {
    const RtlHardware::Gpu& gpu = hardware_.gpu(id);
    memories_.emplace_back(shapes.endpoint.sizes[2], shapes.endpoint.sizes[3]);
    RtlHost& host = hosts_.emplace_back(id, gpu.endpoint, memories_, Random(seed, "rtl data", id));
    for (const auto& job : jobs) host.add_stream(job->workload(id));
    host.on_done = [this, id](const RtlHost::Done& done) { record(id, done); };
    watch(gpu.port, 0, 3);
    watch(gpu.switch_port, 2, 1);
  }
}

// Each leg has four stamps: it leaves a GPU, arrives at the switch, leaves that, and arrives at a GPU.
void RtlRun::watch(const RtlInstance& port, std::size_t leaving, std::size_t arriving) {
  const auto stamp_as = [this](std::size_t index) {
    return [this, index](const Bytes& packet, Cycle cycle) {
      const bool is_response = kChannelField.of(packet) != 0;
      const Word requester = (is_response ? kDstField : kSrcField).of(packet);
      hosts_[requester % hosts_.size()].stamp(static_cast<std::uint32_t>(kSerialField.of(packet)),
                                              index + (is_response ? 4 : 0), cycle);
    };
  };
  monitors_.emplace_back(port, stamp_as(leaving), stamp_as(arriving),
                         leaving == 0 ? gpu_counts_ : switch_counts_);
}

void RtlRun::record(GpuId gpu, const RtlHost::Done& done) {
  if (!done.is_of_job) return;
  const Time now = Clock().edge(hardware_.cycle());
  log_.ops.push_back({gpu, done.op.id, done.op.issued, now, done.is_one_packet});
  if (done.op.dst == gpu || !job_->window().holds(now)) return;
  ++stamped_;
  for (std::size_t step = 0; step < kRtlSteps.size(); ++step) {
    const Time from = step == 0 ? done.op.issued : Clock().edge(done.stamps.at(step - 1));
    const Time to = step == done.stamps.size() ? now : Clock().edge(done.stamps.at(step));
    log_.step_ns.at(step) += (to_ns(to - from) - log_.step_ns.at(step)) / static_cast<double>(stamped_);
  }
}

void RtlRun::step() {
  const Cycle cycle = hardware_.cycle();
  hardware_.settle();
  for (PortMonitor& monitor : monitors_) monitor.look(cycle);
  for (RtlHost& host : hosts_) {
    if (host.look(cycle, hosts_)) last_progress_ = cycle;
  }
  for (RtlHost& host : hosts_) host.drive(cycle);
  hardware_.clock();
}

template <class IsOver>
bool RtlRun::run_until(IsOver is_over, Cycle deadline, const GoOn& go_on) {
  constexpr Cycle kRoundTrips = 40;
  const LinkProfile& link = fabric_->tiers().front().link;
  const Cycle patience =
      (4 * hardware_.retry_period()) +
      Clock().ceil(link.training + (kRoundTrips * std::max(link.round_trip, link.replay_timeout / 4)));
  for (deadline += 2 * patience; !is_over(); step()) {
    const Cycle cycle = hardware_.cycle();
    if (!go_on(Clock().edge(cycle))) return false;
    if (hardware_.awaits_repair()) ++deadline;
    if (hardware_.awaits_repair() || std::ranges::all_of(hosts_, &RtlHost::is_idle)) last_progress_ = cycle;
    if (cycle - last_progress_ > patience)
      throw CheckFailure(fmt::format("no request has been answered since cycle {}", last_progress_));
    if (cycle > deadline) throw CheckFailure(fmt::format("the job has not ended by cycle {}", cycle));
  }
  return true;
}

bool RtlRun::run(Time expected, const GoOn& go_on) {
  constexpr Cycle kSlowest = 8;
  const auto is_job_over = [&] {
    return job_->done() || Clock().edge(hardware_.cycle()) >= job_->window().end;
  };
  const Cycle recoveries = 2 * hardware_.retry_period() * std::ssize(fabric_->faults());
  if (!run_until(is_job_over, (kSlowest * Clock().ceil(expected)) + recoveries, go_on)) return false;
  job_end_ = Clock().edge(hardware_.cycle());

  const auto is_idle = [&] { return std::ranges::all_of(hosts_, &RtlHost::is_idle); };
  hardware_.repair();
  for (RtlHost& host : hosts_) host.stop();
  if (!run_until(is_idle, kNever / 2, go_on)) return false;
  for (std::size_t gpu = 0; gpu < hosts_.size(); ++gpu) {
    for (const std::uint64_t place : memories_[(gpu + 1) % hosts_.size()].written())
      hosts_[gpu].read_back(place);
  }
  return run_until(is_idle, kNever / 2, go_on);
}

void RtlRun::fill_in(Result::Rtl& rtl) const {
  const auto cycles = static_cast<std::uint64_t>(hardware_.cycle());
  std::uint64_t requests = 0;
  Result::RtlFabric& fabric = rtl.fabric.emplace(Result::RtlFabric{});
  for (const RtlHost& host : hosts_) {
    requests += host.packets;
    fabric.bytes_read_back += host.bytes_read_back;
    fabric.requests_repeated += host.repeats_served;
  }
  fabric.cycles = cycles;

  fabric.codewords_lost = gpu_counts_.codewords_lost + switch_counts_.codewords_lost;
  fabric.packets_poisoned = gpu_counts_.poisoned;
  fabric.links_retrained = gpu_counts_.falls;
  rtl.blocks.insert(rtl.blocks.end(), {{"endpoint", hosts_.size(), cycles * hosts_.size(), requests},
                                       {"port", monitors_.size(), cycles * monitors_.size(),
                                        gpu_counts_.packets + switch_counts_.packets},
                                       {"tiled_switch", 1, cycles, switch_counts_.packets}});
}

}  // namespace flitwise
