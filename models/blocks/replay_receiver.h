#pragma once

#include <cstdint>

#include "models/base/time.h"

namespace flitwise {

// The receiving half of go-back-N. It accepts only the frame that it expects. It raises one NACK for a
// loss, and one more each time it sees that a replay has passed the missing frame again.
class ReplayReceiver {
 public:
  struct Inputs {
    bool valid = false;
    bool corrupted = false;
    std::uint32_t sequence = 0;  // meaningless if corrupted
  };
  struct Outputs {
    bool accept = false;
    bool nack = false;  // `nacks` rises at the end of this cycle
    std::uint32_t expected = 0;
    std::uint8_t nacks = 0;
  };

  explicit ReplayReceiver(unsigned sequence_bits) : mask_((1U << sequence_bits) - 1) {}

  Outputs eval(const Inputs& in) const {
    Outputs out{.expected = expected_, .nacks = nacks_};
    if (!in.valid) return out;
    if (in.corrupted) {
      out.nack = !missing_;
    } else if (in.sequence == expected_) [[likely]] {
      out.accept = true;
    } else if (is_ahead(in.sequence)) {
      out.nack = !missing_ || distance(in.sequence) <= last_distance_;
    }
    return out;
  }
  void tick(const Inputs& in, const Outputs& out) {
    if (!in.valid) return;
    if (out.accept) {
      missing_ = false;
      last_distance_ = 0;
      expected_ = (expected_ + 1) & mask_;
      return;
    }
    if (out.nack) ++nacks_;
    missing_ = in.corrupted || is_ahead(in.sequence);
    if (!in.corrupted) last_distance_ = missing_ ? distance(in.sequence) : 0;
  }
  // Whether this is the next frame, with no NACK out for it.
  bool awaits(std::uint32_t sequence) const { return sequence == expected_ && !missing_; }
  static Cycle next_event() { return kNever; }
  static void skip(Cycle /*cycles*/) {}

 private:
  std::uint32_t distance(std::uint32_t sequence) const { return (sequence - expected_) & mask_; }
  bool is_ahead(std::uint32_t sequence) const { return distance(sequence) - 1 < mask_ / 2; }

  std::uint32_t mask_;
  std::uint32_t expected_ = 0;
  std::uint32_t last_distance_ = 0;  // of the last sound frame, if it was ahead
  std::uint8_t nacks_ = 0;
  bool missing_ = false;  // a NACK is out for the expected frame
};

}  // namespace flitwise
