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
    ports_.back().take(*profile, static_cast<Port>(ports_.size() - 1));
  }
}

PhyTransmitter::~PhyTransmitter() = default;

// Ports train one by one, so their groups are not in step. They are spread by the golden ratio.
void PhyTransmitter::Lanes::take(const PhyProfile& its_profile, Port port) {
  profile = &its_profile;
  period = profile->timing.slot.period();
  phase = static_cast<Cycle>(scale(port * kGoldenStep, profile->timing.group_time / period));
  latency = profile->timing.latency() - (phase * period);
  can_lose = profile->dark || profile->bit_true || profile->bad_share > 0;
  has_fec = profile->has_fec;
  has_groups = profile->timing.group_time != 0;
  head_slots = profile->timing.head_slots;
}

void PhyTransmitter::connect(Port port, Wire* wire, Relay* relay) {
  ports_[port].channel = Channel(wire, relay, ports_[port].profile->timing.shortest_delay());
}

Probe& PhyTransmitter::probe(Port port) { return ports_[port].bit_true->probe; }

void PhyTransmitter::reconfigure(Port port, const PhyProfile* profile) {
  Lanes& lanes = ports_[port];
  check(profile->bit_true == lanes.profile->bit_true, "a port cannot enter or leave bit-true mode");
  const Time free_at = std::max<Cycle>(0, lanes.free_slot - lanes.phase) * lanes.period;
  lanes.take(*profile, port);
  lanes.free_slot = profile->timing.slot.ceil(free_at) + lanes.phase;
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

// Whether an error lies ahead for the further frames of a sound one's last packet.
inline bool PhyTransmitter::strikes_rest(Lanes& lanes, Cycle slot, const Frame& frame) {
  const Cycle end = lanes.free_slot + frame.body.further_frames;
  if (lanes.profile->bit_true) return !lanes.bit_true->spares(slot, end);
  return lanes.errors.strikes(lanes.profile->units_of(slot, end), *lanes.profile);
}

inline bool PhyTransmitter::strikes_control(Lanes& lanes, Cycle slot) {
  const PhyProfile& profile = *lanes.profile;
  if (profile.dark) return true;
  if (profile.bit_true) return !lanes.bit_true->spares(slot, slot + 1);
  return lanes.errors.strikes(profile.units_of(slot, slot + 1), profile);
}

void PhyTransmitter::send_with_fate(Lanes& lanes, Cycle slot, const Frame& frame) {
  Frame sent = frame;
  sent.corrupted = strikes_frame(lanes, slot, frame);
  if (lanes.profile->dark) return;
  if (sent.rest_follows && lanes.can_lose)
    sent.rest_follows = !sent.corrupted && !strikes_rest(lanes, slot, frame);
  sent.end = lanes.arrival(lanes.free_slot);
  const Cycle packet_end = lanes.free_slot + frame.body.further_frames;
  sent.head =
      lanes.latency + (lanes.has_groups ? lanes.profile->timing.flow_start(slot, packet_end)
                                        : std::min(slot + lanes.head_slots, packet_end) * lanes.period);
  lanes.channel.post(sent);
}

bool PhyTransmitter::send_with_fate(Lanes& lanes, Cycle slot, Control control) {
  if (strikes_control(lanes, slot)) return false;
  lanes.channel.post(lanes.arrival(slot + 1), control);
  return true;
}

void PhyTransmitter::send_frame(Port port, Cycle slot, const Frame& frame) {
  Lanes& lanes = ports_[port];
  slot += lanes.phase;
  check(slot >= lanes.free_slot, "a wire exceeded its rate");
  lanes.free_slot = slot + frame.body.slots;
  if (lanes.can_lose || lanes.has_fec) return send_with_fate(lanes, slot, frame);
  Frame sent = frame;
  sent.head = (std::min(slot + lanes.head_slots, lanes.free_slot) * lanes.period) + lanes.latency;
  sent.end = (lanes.free_slot * lanes.period) + lanes.latency;
  lanes.channel.post(sent);
}

bool PhyTransmitter::send_control(Port port, Cycle slot, Control control) {
  Lanes& lanes = ports_[port];
  slot += lanes.phase;
  if (lanes.can_lose) return send_with_fate(lanes, slot, control);
  lanes.channel.post(lanes.arrival(slot + 1), control);
  return true;
}

}  // namespace flitwise
