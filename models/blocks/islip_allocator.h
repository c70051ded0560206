#pragma once

#include <cstdint>
#include <vector>

#include "models/base/bits.h"
#include "models/base/ids.h"
#include "models/blocks/rr_arbiter.h"

namespace flitwise {

// iSLIP (McKeown, 1999), all iterations in one cycle. In each, every unmatched ready output grants one
// unmatched ready input that requests it, and every input accepts one of its grants. Pointers move only for
// matches of the first iteration that the owner commits.
class IslipAllocator {
 public:
  struct Inputs {
    BitRows request{};  // [output][input]; the row of an output that is not ready is not read
    ConstBits input_ready;
    ConstBits output_ready;
    ConstBits commit;  // by input
  };
  struct alignas(8) Match {
    Port input = 0;
    Port output = 0;
    bool first_iteration = false;
  };
  class Outputs {
   public:
    explicit Outputs(unsigned radix) : unmatched_(words_for(radix)), place_(radix, kNoPlace) {}
    const std::vector<Match>& matches() const { return matches_; }

   private:
    friend IslipAllocator;
    static constexpr Port kNoPlace = UINT16_MAX;

    std::vector<Match> matches_;
    // Working space, kept here so that eval is const and does not allocate.
    Mask unmatched_;            // inputs
    std::vector<Port> place_;   // by input: the grant that it favours so far, in matches_
    std::vector<Port> asking_;  // outputs that grant in this iteration
    std::vector<Port> refused_;
  };

  IslipAllocator(unsigned radix, unsigned iterations)
      : iterations_(iterations), grant_(radix), accept_(radix) {}

  unsigned radix() const { return static_cast<unsigned>(grant_.size()); }
  unsigned iterations() const { return iterations_; }

  void eval(const Inputs& in, Outputs& out) const;
  void tick(const Inputs& in, const Outputs& out);
  static Cycle next_event() { return kNever; }
  static void skip(Cycle /*cycles*/) {}

 private:
  void grant(const Inputs& in, Outputs& out, Port output, bool first_iteration) const;

  unsigned iterations_;
  std::vector<RrArbiter> grant_;   // by output
  std::vector<RrArbiter> accept_;  // by input
};

}  // namespace flitwise
