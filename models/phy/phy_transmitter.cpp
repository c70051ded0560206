#include "models/phy/phy_transmitter.h"

#include "models/base/check.h"
#include "models/phy/bit_true_port.h"

namespace flitwise {

PhyTransmitter::PhyTransmitter(const std::vector<const PhyProfile*>& ports, std::uint64_t seed,
                               const std::string& stream) {
  for (const PhyProfile* profile : ports) {
    const Random random(seed, stream, ports_.size());
    ports_.push_back(
        {.errors = ErrorProcess(random),
         .bit_true = profile->bit_true ? std::make_unique<BitTruePort>(*profile, random) : nullptr});
    ports_.back().take(*profile);
  }
}

PhyTransmitter::~PhyTransmitter() = default;

void PhyTransmitter::Lanes::take(const PhyProfile& its_profile) {
  profile = &its_profile;
  period = profile->timing.slot.period();
  latency = profile->timing.latency();
  can_lose = profile->dark || profile->bit_true || profile->bad_share > 0;
  has_fec = profile->has_fec;
}

void PhyTransmitter::connect(Port port, Wire* wire, Relay* relay) {
  ports_[port].channel = Channel(wire, relay, ports_[port].profile->timing.shortest_delay());
}

Probe& PhyTransmitter::probe(Port port) { return ports_[port].bit_true->probe; }

void PhyTransmitter::reconfigure(Port port, const PhyProfile* profile) {
  Lanes& lanes = ports_[port];
  check(profile->bit_true == lanes.profile->bit_true, "a port cannot enter or leave bit-true mode");
  lanes.free_slot = profile->timing.slot.ceil(lanes.profile->timing.slot.edge(lanes.free_slot));
  lanes.take(*profile);
  lanes.errors.restart();
  if (lanes.bit_true) lanes.bit_true->reconfigure(*profile);
}

void PhyTransmitter::warm_wires(std::uint32_t frames) const {
  for (const Lanes& lanes : ports_) {
    if (const Wire* wire = lanes.channel.own_wire()) preload(wire);
  }
  for (const Lanes& lanes : ports_) {
    if (const Wire* wire = lanes.channel.own_wire()) wire->preload_for_sender(frames);
  }
}

void PhyTransmitter::set_replay_depth(Port port, std::uint32_t frames) {
  if (ports_[port].bit_true) ports_[port].bit_true->set_replay_depth(frames);
}

// Returns whether the frame arrives corrupted.
inline bool PhyTransmitter::strikes_frame(Lanes& lanes, Cycle slot, const Frame& frame) {
  const PhyProfile& profile = *lanes.profile;
  if (profile.bit_true) {
    const BitTruePort::Fate fate = lanes.bit_true->send(slot, frame);
    stats_.codewords += fate.codewords;
    stats_.codewords_uncorrectable += fate.bad_codewords;
    return fate.corrupted;
  }
  if (profile.dark) return true;
  const PhyProfile::Units units = profile.units_of(slot, lanes.free_slot);
  const bool corrupted = lanes.errors.strikes(units, profile);
  if (profile.has_fec) {
    const ErrorProcess::Count count = lanes.errors.count(units, profile);
    stats_.codewords += count.codewords;
    stats_.codewords_uncorrectable += count.bad;
  }
  return corrupted;
}

inline bool PhyTransmitter::strikes_control(Lanes& lanes, Cycle slot) {
  const PhyProfile& profile = *lanes.profile;
  if (profile.dark) return true;
  if (profile.bit_true) return !lanes.bit_true->control_survives(slot);
  return lanes.errors.strikes(profile.units_of(slot, slot + 1), profile);
}

void PhyTransmitter::send_with_fate(Lanes& lanes, Cycle slot, const Frame& frame) {
  Frame sent = frame;
  sent.corrupted = strikes_frame(lanes, slot, frame);
  if (!lanes.profile->dark) lanes.post(lanes.free_slot, sent);
}

bool PhyTransmitter::send_with_fate(Lanes& lanes, Cycle slot, Control control) {
  if (strikes_control(lanes, slot)) return false;
  lanes.post(slot + 1, control);
  return true;
}

void PhyTransmitter::send_frame(Port port, Cycle slot, const Frame& frame) {
  Lanes& lanes = ports_[port];
  check(slot >= lanes.free_slot, "a wire exceeded its rate");
  lanes.free_slot = slot + frame.body.slots;
  lanes.can_lose || lanes.has_fec ? send_with_fate(lanes, slot, frame) : lanes.post(lanes.free_slot, frame);
}

bool PhyTransmitter::send_control(Port port, Cycle slot, Control control) {
  Lanes& lanes = ports_[port];
  if (lanes.can_lose) return send_with_fate(lanes, slot, control);
  lanes.post(slot + 1, control);
  return true;
}

}  // namespace flitwise
