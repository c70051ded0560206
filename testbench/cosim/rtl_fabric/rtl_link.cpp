#include "testbench/cosim/rtl_fabric/rtl_link.h"

#include "testbench/cosim/rtl_fabric/rtl_limits.h"

namespace flitwise {

RtlLink::RtlLink(const Fabric& fabric, GpuId gpu, std::array<const RtlInstance*, 2> ports, std::uint64_t seed)
    : phy_(fabric.config().tiers.front().phy), detection_(from_ns(fabric.config().fault.detection_ns)) {
  const Topology::Peer& peer = fabric.topology().ports(gpu).front();
  for (const Fault& fault : fabric.faults()) {
    if (fault.chip == gpu || (fault.chip == peer.chip && fault.port.value_or(peer.port) == peer.port))
      faults_.push_back(fault);
  }
  const WireTiming& timing = fabric.tiers().front().phy.timing;
  for (std::size_t way = 0; way < 2; ++way) {
    const RtlInstance& from = *ports.at(way);
    const RtlInstance& to = *ports.at(1 - way);
    directions_.push_back({from["wire_valid_o"],
                           from["wire_first_o"],
                           from["wire_symbols_o"],
                           to["wire_valid_i"],
                           to["wire_first_i"],
                           to["wire_symbols_i"],
                           to["lanes_i"],
                           {Clock().ceil(timing.latency() - timing.fec),
                            Random(seed, "rtl cable", (2 * std::uint64_t{gpu}) + way)}});
    directions_.back().lanes.put(kPortLanes);
  }
}

void RtlLink::apply_faults(Time now) {
  unsigned lost = 0;
  unsigned known_lost = 0;
  const Fault* noisiest = nullptr;  // the latest to start
  next_change_ = kNever;
  awaits_repair_ = false;
  for (const Fault& fault : faults_) {
    const Time detected = fault.start + detection_;
    for (const Time change : {fault.start, detected, fault.end}) {
      if (change > now) next_change_ = std::min(next_change_, change);
    }
    if (now < fault.start || now >= fault.end) continue;
    awaits_repair_ = awaits_repair_ || fault.end <= kLongestRtlRun;
    if (fault.kind == Fault::Kind::kBer) {
      if (noisiest == nullptr || fault.start >= noisiest->start) noisiest = &fault;
      continue;
    }
    const unsigned lanes = fault.kind == Fault::Kind::kLaneDown ? 1 : kPortLanes;
    lost += lanes;
    known_lost += now >= detected ? lanes : 0;
  }
  is_cut_ = lost != known_lost || lost >= kPortLanes;
  for (Direction& direction : directions_) {
    direction.lanes.put(kPortLanes - std::min(kPortLanes, known_lost));
    direction.cable.set_noise({noisiest != nullptr ? noisiest->ber : phy_.ber, phy_.burst_probability});
  }
}

void RtlLink::repair() {
  faults_.clear();
  next_change_ = 0;
}

void RtlLink::carry(Cycle cycle) {
  if (Clock().edge(cycle) >= next_change_) apply_faults(Clock().edge(cycle));
  for (Direction& direction : directions_) {
    WireBeat beat{.valid = !is_cut_ && direction.valid.get() != 0, .first = direction.first.get() != 0};
    const RtlBits bits{reinterpret_cast<std::uint8_t*>(beat.bits.data()), 0, kBeatBits};
    bits.take(direction.symbols);
    beat = direction.cable.carry(beat);
    direction.valid_in.put(beat.valid);
    direction.first_in.put(beat.first);
    direction.symbols_in.take(bits);
  }
}

}  // namespace flitwise
