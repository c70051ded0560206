#include "testbench/results/counter_table.h"

#include <fmt/format.h>

#include <algorithm>

namespace flitwise {
namespace {

double sum_ns(Wide time) { return static_cast<double>(time) / kNanosecond; }

// An edge in a switch serves one port. One in a GPU serves all, and a packet counts where its last cell
// arrived.
void count_reordering(CellEdge* edge, std::deque<PortCounters>& ports, std::optional<Port> port) {
  if (edge == nullptr) return;
  edge->egress.probe.on<CellEgress::Reordered>([&ports, port](const CellEgress::Reordered& event) {
    ports[port.value_or(event.packet.input)][event.packet.vc].add_wait(WaitCause::kReorder, event.waited);
  });
}

}  // namespace

CounterTable::CounterTable(Fabric& fabric) : fabric_(&fabric) {
  const Topology& topology = fabric.topology();
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    std::deque<PortCounters>& ports = ports_.emplace_back();
    const auto radix = static_cast<Port>(topology.ports(chip).size());
    for (Port port = 0; port < radix; ++port) ports.emplace_back(fabric.chip(chip), port);
    if (topology.is_gpu(chip)) {
      count_reordering(fabric.gpu(chip).cell_edge(), ports, std::nullopt);
      continue;
    }
    if (topology.is_nic(chip)) continue;
    Switch& its_switch = fabric.switch_at(chip - topology.gpus());
    for (Port port = 0; port < radix; ++port) count_reordering(its_switch.cell_edge(port), ports, port);
    its_switch.core().probe.on<CoreEvent::Waited>([&ports](const CoreEvent::Waited& event) {
      ports[event.output][event.vc].add_wait(event.cause, event.time);
    });
  }
}

void CounterTable::write(std::ostream& out, Time duration) const {
  const Fabric& fabric = *fabric_;
  out << "chip,port,peer,vc,packets,flits,utilisation,port_utilisation,mean_occupancy_flits,"
         "peak_occupancy_flits,no_credit_ns,arbitration_ns,replay_ns,reorder_ns\n";
  const Topology& topology = fabric.topology();
  const double run_ns = to_ns(std::max<Time>(1, duration));
  for (ChipId chip = 0; chip < topology.chips(); ++chip) {
    const LinkLayer& link = fabric.link_of(chip);
    for (Port port = 0; const Topology::Peer& peer : topology.ports(chip)) {
      const double busy = to_ns(link.busy_time(port, duration)) / run_ns;
      for (unsigned vc = 0; vc < fabric.link_vcs(); ++vc) {
        const ChannelCounters::Totals totals = ports_[chip][port][static_cast<Vc>(vc)].totals(duration);
        // A packet counts in full from its start, and the run may have ended before its tail.
        const double share = std::min(busy, totals.wire_ns / run_ns);
        out << fmt::format("{},{},{}.{},{},{},{},{:.6g},{:.6g},{:.6g},{}", topology.name(chip), port,
                           topology.name(peer.chip), peer.port, vc, totals.packets, totals.flits, share, busy,
                           sum_ns(totals.flit_time) / run_ns, totals.peak_flits);
        for (const Wide waited : totals.waiting) out << fmt::format(",{:.3f}", sum_ns(waited));
        out << '\n';
      }
      ++port;
    }
  }
}

}  // namespace flitwise
