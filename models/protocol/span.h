#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/base/time.h"

namespace flitwise {

// The time between two timestamps of a packet, split into named stages. All but one are fixed delays of the
// component that takes the second timestamp; the one that is kRest gets what remains.
struct Span {
  static constexpr Time kRest = -1;

  enum class Site : std::uint8_t {
    kChip,       // the chip that the packet has reached: the leg's source, or a hop
    kNextCable,  // a further cable
    kSameCable,
    kEnd,  // the leg's destination
  };
  struct Stage {
    std::string_view name;
    Time fixed = kRest;
    bool operator==(const Stage&) const = default;
  };

  Site site = Site::kChip;
  int order = 0;  // among the spans of one place: 0 on arrival, rising towards departure
  std::vector<Stage> stages;
  std::string_view place{};  // at a chip: the name of a place of its own, such as nic
  bool operator==(const Span&) const = default;
};

using SpanKey = std::uint16_t;
inline constexpr int kSpanKeyBits = 10;

// The kinds of span in a fabric. Components add theirs when they are built.
class SpanTable {
 public:
  // Equal spans share a key.
  SpanKey add(const Span& span);
  const Span& operator[](SpanKey key) const { return spans_[key]; }
  std::size_t size() const { return spans_.size(); }

 private:
  std::vector<Span> spans_;
};

}  // namespace flitwise
