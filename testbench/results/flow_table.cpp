#include "testbench/results/flow_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace flitwise {
namespace {

// By nearest rank. Empty if there is none.
std::string sorted_quantile(const std::vector<float>& sorted, double share) {
  if (sorted.empty()) return "";
  return fmt::to_string(
      sorted[static_cast<std::size_t>(std::ceil(share * static_cast<double>(sorted.size()))) - 1]);
}

}  // namespace

FlowTable::Key FlowTable::key_of(const Packet& packet) {
  const GpuId target = packet.is_response() ? packet.src : packet.dst;
  return {packet.requester(), is_for_group(packet.kind) ? std::nullopt : std::optional(target),
          unsigned{packet.traffic_class}};
}

FlowTable::FlowTable(Fabric& fabric, const Recorder::Window& window, bool by_flow)
    : shards_(fabric.shards(),
              {.classes = std::vector<Class>(fabric.config().routing.classes), .flows = {}}) {
  for (ChipId gpu = 0; gpu < fabric.topology().gpus(); ++gpu) {
    Shard& shard = shards_[fabric.shard_of(gpu)];
    Probe& probe = fabric.gpu(gpu).issue_probe();
    probe.on<IssueUnit::Finished>([&shard, &window, by_flow](const IssueUnit::Finished& event) {
      const Packet& packet = event.packet;
      if (packet.is_local() || packet.status != OpStatus::kOk || !window.holds(event.time)) return;
      shard.classes[packet.traffic_class].bytes += packet.bytes;
      if (by_flow) shard.flows[key_of(packet)].bytes += packet.bytes;
    });
    probe.on<IssueUnit::Completed>([&shard, &window, by_flow](const IssueUnit::Completed& event) {
      const Completion& done = event.completion;
      if (done.last->is_local() || done.status != OpStatus::kOk || !window.holds(done.completed)) return;
      const Time latency = done.completed - done.issued;
      shard.classes[done.last->traffic_class].latency.add(latency);
      if (by_flow) shard.flows[key_of(*done.last)].latencies_ns.push_back(static_cast<float>(to_ns(latency)));
    });
  }
}

std::vector<Result::ClassRow> FlowTable::class_rows(Time measured) const {
  std::vector<Result::ClassRow> rows;
  for (unsigned index = 0; index < classes(); ++index) {
    Class sum;
    for (const Shard& shard : shards_) {
      sum.bytes += shard.classes[index].bytes;
      sum.latency.merge(shard.classes[index].latency);
    }
    rows.push_back({index, Result::Latency::of(sum.latency), gbyte_per_s(sum.bytes, measured)});
  }
  return rows;
}

void FlowTable::write(std::ostream& out, Time measured) const {
  std::map<Key, Flow> flows;
  for (const Shard& shard : shards_) {
    for (const auto& [key, part] : shard.flows) {
      Flow& flow = flows[key];
      flow.bytes += part.bytes;
      flow.latencies_ns.insert(flow.latencies_ns.end(), part.latencies_ns.begin(), part.latencies_ns.end());
    }
  }
  out << "src,dst,class,operations,gbyte_per_s,p50_ns,p99_ns\n";
  for (auto& [key, flow] : flows) {
    const auto& [src, dst, traffic_class] = key;
    std::ranges::sort(flow.latencies_ns);
    out << fmt::format("{},{},{},{},{},{},{}\n", src, dst ? fmt::to_string(*dst) : "", traffic_class,
                       flow.latencies_ns.size(), gbyte_per_s(flow.bytes, measured),
                       sorted_quantile(flow.latencies_ns, 0.5), sorted_quantile(flow.latencies_ns, 0.99));
  }
}

}  // namespace flitwise
