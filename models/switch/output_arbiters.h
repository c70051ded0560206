#pragma once

#include <cstddef>
#include <vector>

#include "models/base/bits.h"
#include "models/base/ids.h"
#include "models/blocks/rr_arbiter.h"
#include "models/switch/core_context.h"

namespace flitwise {

// The last stage of a core that has buffers at its outputs. Each output takes one packet at a time, in round
// robin from the virtual channels that have one waiting, room at the link and their class's turn. It is busy
// until finish().
class OutputArbiters {
 public:
  explicit OutputArbiters(const CoreContext& context)
      : vcs_(context.vcs),
        room_(&context.link->room()),
        requested_(context.vcs, context.radix),
        free_(full_mask(context.radix)),
        arbiters_(context.radix),
        classes_(context.classes, context.radix) {}

  void request(Port output, Vc vc) { set(requested_[vc], output); }
  void withdraw(Port output, Vc vc) { reset(requested_[vc], output); }
  void finish(Port output) { set(free_, output); }

  bool can_grant() const {
    for (std::size_t w = 0; w < free_.size(); ++w) {
      if (ready(w) != 0) return true;
    }
    return false;
  }
  // Calls send(output, vc) for each grant.
  template <class Send>
  void grant(Send send) {
    for (std::size_t w = 0; w < free_.size(); ++w) {
      for_each_bit(ready(w), w, [&](unsigned output) {
        Word channels = 0;
        for (unsigned vc = 0; vc < vcs_; ++vc) channels |= (eligible(vc, w) & bit(output)) != 0 ? bit(vc) : 0;
        if (classes_.has_classes()) channels &= classes_.pick_channels(output, channels);
        const unsigned vc = arbiters_[output].pick(channels);
        classes_.commit_channel(output, vc);
        arbiters_[output].commit(vc);
        reset(free_, output);
        send(static_cast<Port>(output), static_cast<Vc>(vc));
      });
    }
  }

 private:
  Word eligible(unsigned vc, std::size_t word) const { return requested_[vc][word] & (*room_)[vc][word]; }
  Word ready(std::size_t word) const {
    Word wanted = 0;
    for (unsigned vc = 0; vc < vcs_; ++vc) wanted |= eligible(vc, word);
    return wanted & free_[word];
  }

  unsigned vcs_;
  const BitMatrix* room_;
  BitMatrix requested_;  // [virtual channel][output]
  Mask free_;
  std::vector<RrArbiter> arbiters_;
  ClassArbiter classes_;
};

}  // namespace flitwise
