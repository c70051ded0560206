#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <flitwise/settings.h>
#include "models/base/bits.h"
#include "models/base/ids.h"
#include "models/blocks/weighted_arbiter.h"

namespace flitwise {

// Which virtual channels each traffic class has, and how the classes share what they all need. Every layer of
// channels is divided evenly, with class 0 first. Any channel beyond those goes with class 0.
struct TrafficClasses {
  TrafficClasses() = default;
  // A class has the weight of its first channel.
  TrafficClasses(const RoutingConfig& config, unsigned vcs, unsigned layers, std::span<const int> vc_weights)
      : count(config.classes), is_strict(count > 1 && config.class_priority == ClassPriority::kStrict) {
    const unsigned each = vcs / layers / count;
    channels[0] = 0;
    for (unsigned vc = 0; vc < kMaxVcs; ++vc) {
      of_channel.at(vc) = vc < vcs ? vc / each % count : 0;
      channels.at(of_channel.at(vc)) |= bit(vc);
    }
    for (unsigned index = 0; index < count; ++index)
      weights.at(index) = vc_weights[index * each % vc_weights.size()];
  }

  // Those of these channels that belong to the first class among them.
  Word foremost(Word offered) const {
    for (unsigned index = 0;; ++index) {
      if (const Word own = offered & channels[index]; own != 0 || index + 1 == count) return own;
    }
  }

  unsigned count = 1;
  bool is_strict = false;
  std::array<std::uint16_t, kMaxClasses> channels{UINT16_MAX};
  std::array<std::uint8_t, kMaxClasses> weights{1};
  std::array<TrafficClass, kMaxVcs> of_channel{};
};

// Chooses the class whose turn it is, at each of several resources.
class ClassArbiter {
 public:
  ClassArbiter(const TrafficClasses& classes, std::size_t resources)
      : classes_(classes), turns_(classes.count > 1 && !classes.is_strict ? resources : 0) {}

  bool has_classes() const { return classes_.count > 1; }
  // `offered` is a mask of classes, and not empty.
  TrafficClass pick(std::size_t resource, Word offered) const {
    return turns_.empty() ? std::countr_zero(offered) : turns_[resource].pick(offered);
  }
  void commit(std::size_t resource, TrafficClass served) {
    if (!turns_.empty()) turns_[resource].commit(served, classes_.weights[served]);
  }

  // The same for virtual channels. It returns all those of the chosen class.
  Word pick_channels(std::size_t resource, Word channels) const {
    Word offered = 0;
    for_each_bit(channels, 0, [&](unsigned vc) { offered |= bit(classes_.of_channel[vc]); });
    return classes_.channels[pick(resource, offered)];
  }
  void commit_channel(std::size_t resource, Vc vc) { commit(resource, classes_.of_channel[vc]); }

 private:
  TrafficClasses classes_;
  std::vector<WeightedArbiter> turns_;  // by resource, unless priority is strict
};

}  // namespace flitwise
