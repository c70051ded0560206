#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <memory>

#include "models/fabric/fabric.h"
#include "testbench/cosim/lockstep.h"

namespace flitwise {

// The instances of RTL in a fabric, by name.
struct PlacedRtl {
  std::string library;
  std::unique_ptr<Lockstep> lockstep;
};
using RtlPlaces = std::map<std::string, PlacedRtl>;

// One --rtl option at one chip. It lives as long as the fabric runs, so a block may also make its instances
// when their twins come into being.
class Placement {
 public:
  // The first shape that is built and accepted is taken. `needs` goes into the error if there is none.
  struct Need {
    std::string needs;
    std::function<bool(const std::vector<unsigned>&)> accepts;

    static Need exactly(const std::vector<unsigned>& sizes);
    static Need at_least(const std::vector<unsigned>& sizes);
  };
  struct Request {
    std::string block;
    RtlLibrary library;
    std::uint64_t seed;
    bool (*interrupted)();
    RtlPlaces* places;
    std::vector<const Lockstep*> instances;
    bool found = false;            // the block is in a chip of the target
    bool serves_few_jobs = false;  // so that sound traffic may pass it by
  };

  Placement(Request& request, Fabric& its_fabric, ChipId its_chip, std::optional<Port> port)
      : fabric(its_fabric), chip(its_chip), request_(&request), port_(port) {}

  bool is_gpu() const { return fabric.topology().is_gpu(chip); }
  bool is_switch() const { return fabric.topology().is_switch(chip); }
  const SwitchConfig& switch_config() const { return fabric.switch_config(chip); }
  Gpu& gpu() const { return fabric.gpu(chip); }
  Switch& its_switch() const { return fabric.switch_at(chip - fabric.topology().gpus()); }
  Probe& phy_probe(Port port) const { return fabric.chip(chip).phy.transmitter.probe(port); }
  const PhyConfig& phy_config(Port port) const {
    return fabric.config().tiers.at(fabric.topology().ports(chip)[port].tier).phy;
  }

  // A block that a chip has for each port calls this, and one that it has once calls whole_chip().
  std::vector<Port> ports();
  void whole_chip();
  void serves_few_jobs() { request_->serves_few_jobs = true; }
  // In place of ports(), for a block that only some of them have.
  std::vector<Port> ports_with(const std::function<bool(Port)>& has_block);
  // For instances that are made during the run: throws now what make() would throw then.
  void reserve(const std::string& place, const Need& need) const;

  // `place` follows the chip's name: "", ".3" or ".3.vc1". Null if an earlier option has put the same RTL
  // there.
  template <class Follower, class... More>
  Follower* make(const std::string& place, const Need& need, More&&... more) {
    const std::string name = name_of(place);
    PlacedRtl& placed = claim(name);
    const bool is_new = placed.lockstep == nullptr;
    if (is_new) placed.lockstep = std::make_unique<Follower>(setup(name, need), std::forward<More>(more)...);
    request_->instances.push_back(placed.lockstep.get());
    return is_new ? static_cast<Follower*>(placed.lockstep.get()) : nullptr;
  }

  Fabric& fabric;
  const ChipId chip;

 private:
  std::string name_of(const std::string& place) const;
  PlacedRtl& claim(const std::string& name) const;
  Lockstep::Setup setup(const std::string& name, const Need& need) const;

  Request* request_;
  std::optional<Port> port_;
};

}  // namespace flitwise
