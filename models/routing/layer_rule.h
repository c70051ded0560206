#pragma once

#include <cstdint>
#include <vector>

#include "models/base/ids.h"

namespace flitwise {

// How one chip moves packets between layers of virtual channels, so that no ring of full buffers can close.
// All chips have a place in one order, and any ring has a lowest chip, which it enters from above and leaves
// upwards: a packet that makes such a turn goes on in the next layer. Routes take dimensions in rising
// order, so no ring spans two of them, and each dimension starts again in layer 0. In a dragonfly, a packet
// climbs after its global link instead, so that it does not wait behind those that have yet to cross one.
//
// That takes `layers` of them. Where routes lead by way of a third GPU, a second set follows for the part
// from there on. Detours have the last layers, in which dimensions count for nothing.
struct LayerRule {
  struct Side {
    std::uint8_t dimension = 0;
    bool leads_up = false;
    // A packet climbs between two ports that both allow it.
    bool climbs_from = leads_up;
    bool climbs_to = leads_up;
  };

  unsigned layers = 1;
  unsigned width = 2;  // virtual channels of a layer
  unsigned sets = 1;
  unsigned detour_layers = 0;
  std::vector<Side> sides{};  // by port; may be empty with one layer in all

  unsigned set_width() const { return layers * width; }
  unsigned first_detour_vc() const { return sets * set_width(); }
  unsigned all_layers() const { return (sets * layers) + detour_layers; }

  // The last layer keeps whatever would climb out of it.
  static unsigned next_layer(unsigned layer, Side in, Side out, unsigned layers) {
    if (in.dimension != out.dimension) return 0;
    return in.climbs_from && out.climbs_to && layer + 1 < layers ? layer + 1 : layer;
  }
  // Within the first set.
  Vc next_channel(Vc vc, Port in, Port out) const {
    if (layers == 1) return vc;
    return static_cast<Vc>((next_layer(vc / width, sides[in], sides[out], layers) * width) + (vc % width));
  }
};

}  // namespace flitwise
