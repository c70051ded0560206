#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <string>
#include "models/interfaces/probe.h"
#include "models/kernel/channel.h"
#include "models/phy/error_process.h"
#include "models/phy/phy_profile.h"

namespace flitwise {

class BitTruePort;

// The sending side of all a chip's ports. It works out when a frame has been decoded at the far end, and its
// fate, so that errors cost nothing between the frames that they strike.
class PhyTransmitter {
 public:
  struct Stats {
    std::uint64_t codewords = 0;
    std::uint64_t codewords_uncorrectable = 0;
  };

  // `stream` names the random streams of its errors.
  PhyTransmitter(const std::vector<const PhyProfile*>& ports, std::uint64_t seed, const std::string& stream);
  ~PhyTransmitter();

  // Before the run, for each port. The relay may be null.
  void connect(Port port, Wire* wire, Relay* relay);
  const Channel& channel(Port port) const { return ports_[port].channel; }

  // The slot of a FEC group that is the link layer's slot 0.
  Cycle phase(Port port) const { return ports_[port].phase; }

  // As in PhyService.
  void send_frame(Port port, Cycle slot, const Frame& frame);
  bool send_control(Port port, Cycle slot, Control control);
  void set_replay_depth(Port port, std::uint32_t frames);

  // Between windows: from now on, the port sends with this profile. What is in flight arrives as it was
  // sent.
  void reconfigure(Port port, const PhyProfile* profile);

  // Only for a port that is bit-true.
  Probe& probe(Port port);

  const Stats& stats() const { return stats_; }
  // Brings the ports into the host's cache, and then room for so many frames on each wire.
  void warm() const { preload(ports_.data(), ports_.data() + ports_.size()); }
  void warm_wires(std::uint32_t frames) const;

 private:
  struct alignas(kCacheLine) Lanes {
    const PhyProfile* profile = nullptr;
    Channel channel{};
    Cycle free_slot = 0;  // here and below, slots count from the start of a FEC group
    Cycle phase = 0;      // the link layer's slot 0
    // Of the profile.
    Time period = 0;
    Time latency = 0;  // less the phase
    bool can_lose = false;
    bool has_fec = false;
    bool has_groups = false;  // that do not end with every slot
    std::uint32_t head_slots = 1;
    ErrorProcess errors;
    std::unique_ptr<BitTruePort> bit_true;  // takes the place of `errors`

    void take(const PhyProfile& its_profile, Port port);
    // When all before this slot has been decoded.
    Time arrival(Cycle end) const {
      return (has_groups ? profile->timing.group_end(end) : end * period) + latency;
    }
  };

  bool strikes_frame(Lanes& lanes, Cycle slot, const Frame& frame);
  static bool strikes_rest(Lanes& lanes, Cycle slot, const Frame& frame);
  [[gnu::noinline]] void send_with_fate(Lanes& lanes, Cycle slot, const Frame& frame);
  static bool strikes_control(Lanes& lanes, Cycle slot);
  [[gnu::noinline]] static bool send_with_fate(Lanes& lanes, Cycle slot, Control control);

  std::vector<Lanes> ports_;
  Stats stats_;
};

}  // namespace flitwise
